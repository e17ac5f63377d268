"""The values that a knob takes in a sweep: read from a list that was typed, or suggested."""

import re
from typing import Any

from django.utils.translation import get_language
from django.utils.translation import gettext as _

from lab.language.errors import InputError
from lab.language.messages import explain
from lab.serving.scenario import Scenario
from lab.serving.scenario_files import ScenarioErrors
from lab.workbench.fields import read_value
from lab.workbench.knobs import Knob
from lab.workbench.links import as_text, scenario_from, values_of
from lab.workbench.results import formats

MOST_VALUES = 12
USUAL_VALUES = 7

_LIST_MARKS = re.compile(r"[;؛]|[,،]\s")


def choices_of(knob: Knob) -> list[Any]:
    """Empty for a knob that takes numbers."""
    return [False, True] if knob.kind == "switch" else list(knob.options)


def read_values(knob: Knob, text: str) -> list[Any]:
    """Raises ValueError with a message for the visitor."""
    try:
        items = list(dict.fromkeys(_items(text)))[: 10 * MOST_VALUES]
        values = list(dict.fromkeys(_value(knob, item) for item in items))
    except InputError as error:
        raise ValueError(explain(error, get_language(), place=False)) from None
    if not 2 <= len(values) <= MOST_VALUES:
        message = _("Give from two to %(most)s different values, with spaces between them.")
        raise ValueError(message % {"most": formats.number(MOST_VALUES)})
    return values if choices_of(knob) else sorted(values)


def written(knob: Knob, values: list[Any]) -> str:
    return " ".join(map(as_text if choices_of(knob) else knob.written, values))


def with_knob(design: Scenario, knob: Knob, value: Any, **others: Any) -> Scenario:
    """Both ends of a range take the value."""
    setting = [value, value] if knob.kind == "range" else value
    return scenario_from(values_of(design) | {knob.key: setting} | others)


def suggested_values(knob: Knob, design: Scenario) -> list[Any]:
    """Around the design's own value, and such that it can run."""
    if choices := choices_of(knob):
        return choices
    now = values_of(design).get(knob.key)
    now = now[1] if isinstance(now, list) else now
    if knob.key.endswith("ratio"):
        return [0, 0.05, 0.1, 0.2, 0.4, 0.7, 1]
    if knob.stops and knob.key not in ("workload.qps", "replay.speed"):
        stride = 1 if knob.key.startswith("pools.") else 2
        return list(knob.stops[::stride][:USUAL_VALUES])
    if now:
        rates = knob.key in ("workload.qps", "replay.speed")
        factors = (0.25, 0.5, 0.75, 1, 1.25, 1.5, 2) if rates else (0.25, 0.5, 1, 2, 4)
        values = [now if factor == 1 else float(f"{now * factor:.2g}") for factor in factors]
    else:
        values = [0, 0.25, 0.5, 1, 2, 4, 16, 64, 256]
    values = sorted({value if knob.kind == "number" else round(value) for value in values})
    usable = [value for value in values if _can_run(design, knob, value)]
    return usable if len(usable) > 1 else values


def _can_run(design: Scenario, knob: Knob, value: Any) -> bool:
    try:
        with_knob(design, knob, value)
    except ScenarioErrors:
        return False
    return True


def _items(text: str) -> list[str]:
    """With a comma or a semicolon between values, one may hold a space, as `2 TB` does."""
    items = _LIST_MARKS.split(text) if _LIST_MARKS.search(text) else text.split()
    if len(items) == 1:
        items = re.split("[,،]", text)
    return [item.strip() for item in items if item.strip()]


def _value(knob: Knob, text: str) -> Any:
    if choices := {as_text(choice): choice for choice in choices_of(knob)}:
        if text not in choices:
            message = _("“%(value)s” is not one of this knob’s values: %(choices)s.")
            raise ValueError(message % {"value": text[:40], "choices": ", ".join(choices)})
        return choices[text]
    value = read_value(knob, [text])
    return value[0] if knob.kind == "range" else value
