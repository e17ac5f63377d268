"""CSV that a spreadsheet opens as data, never as a formula."""

import codecs
import csv
import io
from collections.abc import Iterable, Iterator
from itertools import islice

ROWS_A_CHUNK = 2000

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n")


def safe_cell(value: object) -> object:
    """Text that a spreadsheet would run gets a leading apostrophe. Numbers stay numbers."""
    return f"'{value}" if isinstance(value, str) and _is_formula(value) else value


def original_cell(text: str) -> str:
    """What `safe_cell` was given."""
    return text[1:] if text.startswith("'") and _is_formula(text[1:]) else text


def to_csv(rows: Iterable[Iterable[object]]) -> bytes:
    """UTF-8, with the byte-order mark that Excel needs only when there is more than ASCII."""
    text = _written(rows)
    return text.encode("ascii" if text.isascii() else "utf-8-sig")


def csv_chunks(rows: Iterable[Iterable[object]], *, is_ascii: bool) -> Iterator[bytes]:
    """`to_csv`, for a table too long to hold, so the caller must know whether it is all ASCII."""
    if not is_ascii:
        yield codecs.BOM_UTF8
    remaining = iter(rows)
    while text := _written(islice(remaining, ROWS_A_CHUNK)):
        yield text.encode()


def _written(rows: Iterable[Iterable[object]]) -> str:
    buffer = io.StringIO()
    csv.writer(buffer).writerows(map(safe_cell, row) for row in rows)
    return buffer.getvalue()


def _is_formula(text: str) -> bool:
    return text.lstrip(" ").startswith(_FORMULA_STARTS)
