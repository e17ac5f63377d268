"""Columns, from a CSV file or from JSON records, to requests that each have their own time."""

import unicodedata
from collections.abc import Mapping, Sequence
from typing import Any

from lab.language.bidi import strip_marks
from lab.language.errors import InputError
from lab.language.spreadsheet import original_cell
from lab.serving.scenario import MAX_OUTPUT_TOKENS, MAX_PROMPT_TOKENS
from lab.serving.traces.blocks import (
    DEFAULT_BLOCK_TOKENS,
    block_ids,
    check_blocks,
    likely_block_tokens,
)
from lab.serving.traces.columns import Column, count
from lab.serving.traces.limits import MAX_BLOCK_TOKENS, MAX_ROUTE_LENGTH
from lab.serving.traces.parts import Part
from lab.serving.traces.times import read_times

DEFAULT_ROUTE = "trace"


def read_columns(format: str, columns: Mapping[str, Column], time_unit_s: float | None) -> Part:
    """Times are on the file's own clock, so that several files can be joined."""
    values: dict[str, Sequence[Any]] = {
        "arrival_s": read_times(_time_column(columns), time_unit_s),
        "prompt_tokens": columns["prompt"].counts(MAX_PROMPT_TOKENS),
        "output_tokens": columns["output"].counts(MAX_OUTPUT_TOKENS),
    }
    if "route" in columns:
        values["route"] = columns["route"].convert(_route)
    if "blocks" not in columns:
        return Part(format, DEFAULT_BLOCK_TOKENS, values)
    values["blocks"] = columns["blocks"].convert(block_ids)
    lengths = list(zip(map(len, values["blocks"]), values["prompt_tokens"], strict=True))
    size = _stated_size(columns.get("block_size")) or likely_block_tokens(lengths)
    for row, (found, tokens) in enumerate(lengths):
        try:
            check_blocks(found, tokens, size)
        except InputError as error:
            raise columns["blocks"].blame(row, error) from None
    return Part(format, size, values)


def _time_column(columns: Mapping[str, Column]) -> Column:
    """A clock time is joined to the date in its own column."""
    time, date = columns["time"], columns.get("date")
    if not date or ":" not in str(time.values[0])[:3]:
        return time
    joined = [f"{day} {clock}" for day, clock in zip(date.values, time.values, strict=True)]
    return Column(time.name, joined, time.places, pulse=time.pulse)


def _stated_size(column: Column | None) -> int | None:
    if column is None:
        return None
    sizes = column.convert(lambda size: 0 if size in (None, "") else count(size, MAX_BLOCK_TOKENS))
    first = next(filter(None, sizes), None)
    for row, size in enumerate(sizes):
        if size not in (0, first):
            raise column.blame(row, InputError("block_sizes_differ", found=size, size=first))
    return first


def _route(value: object) -> str:
    if value is None:
        return DEFAULT_ROUTE
    name = unicodedata.normalize("NFC", strip_marks(original_cell(str(value)))).strip()
    printable = name.isprintable() or all(unicodedata.category(c) not in ("Cc", "Cs") for c in name)
    if isinstance(value, list | dict) or len(name) > MAX_ROUTE_LENGTH or not printable:
        raise InputError("bad_route", value=value, most=MAX_ROUTE_LENGTH)
    return name or DEFAULT_ROUTE
