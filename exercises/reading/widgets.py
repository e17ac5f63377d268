"""Calculators and estimate sheets on a page."""

import re
from collections.abc import Mapping

from django.http import HttpRequest
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils.safestring import SafeString
from django.utils.translation import get_language
from django.utils.translation import gettext as _

from exercises.format.faults import worded
from exercises.format.figures import with_unit
from exercises.learning.drafts import as_typed
from exercises.learning.notes import read_note, save_note
from exercises.models import Version
from exercises.reading.twins import render_text
from exercises.widgets import WIDGETS
from exercises.widgets.form import Input, Row, Widget
from exercises.widgets.sheet import defaults, work_out
from lab.language.errors import InputError
from lab.language.markdown import Context, Value, plain
from lab.language.numbers import format_number
from lab.language.text import Text

FIELD_PREFIX = "assume."
MAX_TYPED = 64

_NAME = re.compile(r"\b[A-Za-z]\w*")


def render_widget(request: HttpRequest, name: str) -> SafeString:
    return render_form(request, WIDGETS[name]({}), reverse("exercises:widget", args=[name]), name)


def render_sheet(request: HttpRequest, version: Version, name: str) -> SafeString:
    slug = version.piece.slug
    action = reverse("exercises:sheet", args=[slug, name])
    return render_form(request, sheet_widget(request, version, name), action, f"{slug}/{name}")


def save_sheet(request: HttpRequest, version: Version, name: str, typed: Mapping[str, str]) -> None:
    """Only what differs, so the rest follows the author's later changes. A slip is kept too.

    With `changed`, the names of the fields that this tab has edited, the others stay as saved.
    """
    starts, saved = _starting_texts(version, name), _saved(request, version, name)
    sent = {key: as_typed(typed.get(FIELD_PREFIX + key, text)) for key, text in starts.items()}
    if "changed" in typed:
        untouched = (key for key in starts if FIELD_PREFIX + key not in typed["changed"].split())
        sent |= {key: saved.get(key, starts[key]) for key in untouched}
    assumed = {key: text[:MAX_TYPED] for key, text in sent.items() if text != starts[key]}
    if assumed != saved:
        save_note(request, version, f"sheet:{name}", {"assumed": assumed})


def _saved(request: HttpRequest, version: Version, name: str) -> dict[str, str]:
    if version.pk is None:  # An author's preview shows the sheet as it is written.
        return {}
    return dict(read_note(request, version, f"sheet:{name}").get("assumed", {}))


def _starting_texts(version: Version, name: str) -> dict[str, str]:
    spec = version.document.sheets[name]
    start = defaults(spec, version.document.values)
    return {row.name: _typed(start[row.name], row.unit) for row in spec.assumptions}


def render_form(request: HttpRequest, widget: Widget, action: str, key: str) -> SafeString:
    context = {"widget": widget, "action": action, "key": key}
    return render_to_string("exercises/widgets/form.html", context, request)


def sheet_widget(request: HttpRequest, version: Version, name: str) -> Widget:
    """With the learner's saved assumptions."""

    def label(text: Text) -> SafeString:
        return render_text(request, version, text, inline=True)

    spec, figures = version.document.sheets[name], version.document.values
    saved, starts = _saved(request, version, name), _starting_texts(version, name)
    assumed = {key: saved.get(key, value) for key, value in defaults(spec, figures).items()}
    worked = work_out(spec, figures, assumed)
    labels = {row.name: label(row.label) for row in spec.assumptions}
    labels |= {row.name: label(row.label) for row in spec.estimates}
    return Widget(
        kind=_("Estimate"),
        is_saved=True,
        title=label(spec.title),
        caption=label(spec.caption),
        inputs=[
            Input(
                FIELD_PREFIX + row.name,
                labels[row.name],
                _typed(assumed[row.name], row.unit),
                row.unit,
                start=starts[row.name],
            )
            for row in spec.assumptions
        ],
        rows=[
            Row(
                labels[row.name],
                _working(row.formula, worked.values),
                _shown(with_unit(worked.values.get(row.name), row.unit, row.digits)),
            )
            for row in spec.estimates
        ],
        errors={labels[key]: worded(error) for key, error in worked.errors.items()},
    )


def _typed(value: float | str | InputError, unit: str) -> str:
    if isinstance(value, str | InputError):
        return value if isinstance(value, str) else ""
    return format_number(value, "en" if unit else get_language(), significant=12)


def _working(formula: str, values: Mapping[str, float]) -> str:
    """The formula with its numbers in place."""
    filled = _NAME.sub(lambda name: _operand(name[0], values), formula)
    return filled.replace("**", "^").replace("*", "×").replace(" - ", " − ").replace(" / ", " ÷ ")


def _operand(name: str, values: Mapping[str, float]) -> str:
    return with_unit(values[name], "", 4) if name in values else name


def _shown(quantity: str) -> str:
    return plain("{value}", get_language(), Context({"value": Value(quantity)}))
