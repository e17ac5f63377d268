"""A mix of routes: the same knobs again for each."""

from django.utils.translation import gettext_lazy as _

from lab.workbench.knobs.knob import (
    RATIO,
    TOKENS,
    Condition,
    Group,
    Knob,
    Values,
    always,
    generated,
)

PREFIX = "workload.routes."

ROUTES = Group("routes", _("Mix of routes"), knobs=[], applies=generated)


def has_mix(values: Values) -> bool:
    return any(key.startswith(PREFIX) and key.endswith(".share") and values[key] for key in values)


def length_knobs(section: str, applies: Condition = always) -> list[Knob]:
    return [
        Knob(
            f"{section}.prompt_tokens",
            _("First prompt"),
            _("The length of a conversation’s first prompt, drawn evenly from this range."),
            TOKENS,
            applies,
        ),
        Knob(
            f"{section}.new_tokens",
            _("Each later turn"),
            _("What a turn adds to the prompt."),
            TOKENS,
            applies,
        ),
        Knob(
            f"{section}.output_tokens",
            _("Answer length"),
            _("Each token of it takes one decode step."),
            TOKENS,
            applies,
        ),
    ]


def group_for(route: str) -> Group:
    section = PREFIX + route
    knobs = [
        Knob(
            f"{section}.share",
            _("Share of traffic"),
            _("Relative to the other routes."),
            _("weight"),
            zero_help=_("0 turns this one off."),
        ),
        Knob(
            f"{section}.cold_ratio",
            _("Own cold ratio"),
            _("If set, this route ignores the main cold ratio."),
            RATIO,
            blank=_("same"),
        ),
        Knob(
            f"{section}.prefix",
            _("Later turns"),
            _("How much of the last turn’s prompt the next one can reuse."),
            options={
                "growing": _("Append to the prompt"),
                "document": _("Ask about one document"),
                "uncached-tools": _("Tool output is not cached"),
                "changing": _("Rewrite the prompt’s start"),
            },
        ),
        Knob(
            f"{section}.system_tokens",
            _("System prompt"),
            _("A start that all of the route’s conversations share."),
            TOKENS,
        ),
        *length_knobs(section),
    ]
    return Group(f"route-{route}", route, knobs, applies=generated, route=route)
