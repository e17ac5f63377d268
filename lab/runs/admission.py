"""Who may add to the queue, and who must make way. It applies to every kind of run."""

from datetime import timedelta
from typing import Any

from django.db.models import Q, Sum
from django.db.models.signals import pre_save
from django.dispatch import receiver
from django.utils import timezone
from django.utils.translation import gettext as _

from lab.accounts.busy import Busy
from lab.runs.lanes import Lane
from lab.runs.models import Run

MOST_WAITING: dict[str, int] = {Lane.SHORT: 400, Lane.LONG: 100}
MOST_OF_ONE_VISITOR = 8
SHARE_S = 10.0
"""Of the short lane's time in a minute, when others want it too."""

_MINUTE = timedelta(minutes=1)
_QUIET = timedelta(seconds=10)
_EVER_QUEUED = (*Run.UNFINISHED, Run.Status.DONE)  # Named, so that the index serves.
_RETRY_S = (5, 300)


@receiver(pre_save, sender=Run)
def _admit(instance: Run, **kwargs: Any) -> None:
    """The site's own runs are not refused, nor the steps of a run that was admitted."""
    is_new = instance._state.adding and instance.status == Run.Status.QUEUED
    if not is_new or instance.owner_id is None or instance.parent_id:
        return
    own = Run.objects.unfinished().filter(owner=instance.owner_id, parent=None)
    if own.count() >= MOST_OF_ONE_VISITOR:
        raise too_many_of_ones_own()
    lane = Run.objects.filter(lane=instance.lane)
    waiting = lane.filter(status=Run.Status.QUEUED, owner__isnull=False).count()
    if waiting >= MOST_WAITING[instance.lane]:
        lately = lane.filter(status=Run.Status.DONE, finished_at__gt=timezone.now() - _MINUTE)
        half_gone_s = waiting / 2 / max(lately.count(), 1) * _MINUTE.total_seconds()
        wait = min(max(half_gone_s, _RETRY_S[0]), _RETRY_S[1])
        raise Busy(wait, _("So many runs are waiting that yours was not started."))


def too_many_of_ones_own() -> Busy:
    return Busy(_RETRY_S[0], _("You have many runs waiting already."))


def must_make_way(run: Run) -> bool:
    """Whether a short run should move to the long lane, for someone who has had less."""
    if run.lane != Lane.SHORT or run.owner_id is None:
        return False
    if run.parent_id:  # A sweep may borrow a short worker only while nobody else is about.
        others = Run.objects.filter(lane=Lane.SHORT, parent=None).exclude(owner=run.owner_id)
        since = timezone.now() - _QUIET
        return others.filter(status__in=_EVER_QUEUED, queued_at__gt=since).exists()
    own = Run.objects.filter(owner=run.owner_id, parent=None)
    since = timezone.now() - _MINUTE
    # A run that has moved on still has a heartbeat. It left the short lane as it queued again.
    lately = own.filter(Q(lane=Lane.SHORT) | Q(queued_at__gt=since), heartbeat_at__gt=since)
    if (lately.aggregate(used=Sum("short_lane_s"))["used"] or 0) < SHARE_S:
        return False
    waiting = Run.objects.filter(status=Run.Status.QUEUED, lane=Lane.SHORT, parent=None)
    return waiting.exclude(owner=run.owner_id).exists()
