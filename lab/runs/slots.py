"""A visitor who drags a slider wants only the last run, so the others leave the queue."""

from lab.accounts.models import User
from lab.runs.models import Run

MAX_SLOTS = 4


def vacate(owner: User | None, slot: str) -> None:
    """Make room for a run in `slot`. Call it in the transaction that creates the run."""
    if owner is None or not slot:
        return
    User.objects.select_for_update().get(pk=owner.pk)  # Two POSTs at once take turns.
    own = Run.objects.owned_by(owner).unfinished().order_by("-created_at")
    held = {pk: its_slot for pk, its_slot in own.values_list("pk", "slot") if its_slot}
    newest = [pk for pk in held if held[pk] != slot][: MAX_SLOTS - 1]
    if superseded := held.keys() - newest:
        Run.objects.filter(pk__in=superseded).finish(Run.Status.SUPERSEDED)
