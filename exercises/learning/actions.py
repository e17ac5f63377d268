"""What a part's buttons do. Each first saves what was typed, so a refusal loses nothing."""

from typing import Any

from django.db import transaction
from django.http import QueryDict
from django.utils import timezone
from django.utils.translation import gettext as _

from exercises.learning import jobs
from exercises.learning.desk import Desk
from exercises.learning.drafts import Merge, as_typed, merge, read_base
from exercises.learning.kinds import sitting_for
from exercises.learning.models import Attempt
from exercises.learning.sitting import Refused, Sitting
from exercises.models import Version

MAX_VALUES = 16

# Any other action would act on an answer that the learner has not seen on this page.
_IGNORE_THE_DRAFT = {"save", "hint", "reveal", "score"}


@transaction.atomic
def perform(desk: Desk, version: Version, name: str, data: QueryDict) -> Sitting[Any]:
    """The part as it stands afterwards, with its `problem` if the action was refused."""
    desk.begin(name)
    sitting, problem = sitting_for(desk, version, name), ""
    merged = _save_draft(sitting, data)
    action, _colon, argument = data.get("action", "submit").partition(":")
    try:
        if action != "save" and data.get("question") != sitting.question:
            raise Refused(_("This question has changed since the page was opened. Read it again."))
        if merged and merged.adopted and action not in _IGNORE_THE_DRAFT:
            raise Refused(
                _("This was changed in another tab or on another device. Check it, and try again.")
            )
        if action in _ACTIONS:
            _ACTIONS[action](sitting)
        else:
            sitting.act(action, argument)
    except Refused as refusal:
        problem = str(refusal)
    desk.forget()
    after = sitting_for(desk, version, name)
    after.problem, after.merged = problem, merged
    return after


def _save_draft(sitting: Sitting[Any], data: QueryDict) -> Merge | None:
    """A locked form, or the rubric's, has no fields to send and leaves the draft alone."""
    if "draft" not in data or sitting.is_over:
        return None
    work, names = sitting.work, sitting.field_names()
    sent = {name: list(map(as_typed, data.getlist(name)[:MAX_VALUES])) for name in names}
    merged = merge(work.draft, sent, read_base(data), is_prose=sitting.is_prose)
    if merged.displaced:
        work.change(draft=merged.draft, set_aside=merged.set_aside(work.set_aside))
    else:
        work.change(draft=merged.draft)
    return merged


def _submit(sitting: Sitting[Any]) -> None:
    if sitting.is_over:
        return
    answer = sitting.read()
    if sitting.attempts and sitting.attempts[-1].answer == answer:
        return  # A second click, or a resent form.
    if sitting.pending:
        raise Refused(_("Your last answer is still being graded. Wait for it, then try again."))
    if sitting.barrier:
        raise Refused(sitting.barrier)
    grade = sitting.grade(answer)
    attempt = Attempt.objects.create(
        work=sitting.work,
        version=sitting.version,
        seed=sitting.seed,
        question=sitting.question,
        answer=answer,
        hints_taken=sitting.work.hints_taken,
        after_solution=sitting.has_seen_solution,
    )
    if grade is None:
        jobs.start_grading(attempt)
    else:
        jobs.record(attempt, grade)


def _hint(sitting: Sitting[Any]) -> None:
    if sitting.hints_left:
        sitting.work.change(hints_taken=sitting.work.hints_taken + 1)


def _reveal(sitting: Sitting[Any]) -> None:
    if sitting.shows_solution:
        return
    if not sitting.may_reveal:
        raise Refused(_("The solution is not open yet."))
    gave_up_at = timezone.now() if sitting.revealing_gives_up else None
    sitting.work.change(revealed=sitting.question, gave_up_at=sitting.work.gave_up_at or gave_up_at)


_ACTIONS = {"save": lambda sitting: None, "submit": _submit, "hint": _hint, "reveal": _reveal}
