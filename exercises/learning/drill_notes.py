"""A drill's two boxes of notes. What its row has no place for is kept in a `Work` beside it."""

from django.http import QueryDict

from exercises.learning.desk import Desk
from exercises.learning.drafts import Draft, Merge, as_typed, merge, read_base
from exercises.learning.models import Drill, Work

BOXES = ("answer", "follow_up_answer")


def overflow_of(desk: Desk, drill: Drill) -> Work:
    """Its `draft` is what came after the finish, and its `set_aside` what lost a clash."""
    return desk.work(_name(drill))


def notes_of(desk: Desk, drill: Drill) -> Draft:
    """The latest text of each box."""
    late = overflow_of(desk, drill).draft if drill.finished_at else {}
    return {name: [getattr(drill, name)] for name in BOXES} | late


def take_notes(desk: Desk, drill: Drill, data: QueryDict) -> Merge:
    """The caller holds the drill's row, and saves it. A finished drill's own notes never change."""
    sent = {name: [as_typed(data.get(name, ""))] for name in BOXES if name in data}
    stored = notes_of(desk, drill)
    merged = merge(stored, sent, read_base(data), is_prose=True)
    if not drill.finished_at:
        for name, [text] in merged.draft.items():
            setattr(drill, name, text)
    elif "base" in data and stored | merged.draft != stored:
        notes = stored | merged.draft
        late = {name: notes[name] for name in BOXES if notes[name] != [getattr(drill, name)]}
        desk.begin(_name(drill)).change(draft=late)
    if merged.displaced:
        overflow = desk.begin(_name(drill))
        overflow.change(set_aside=merged.set_aside(overflow.set_aside))
        desk.forget()
    return merged


def _name(drill: Drill) -> str:
    return f"drill:{drill.pk}"
