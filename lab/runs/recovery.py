"""Runs whose worker died or whose message was lost. They are deterministic, so they run again."""

from datetime import datetime, timedelta

from django.db.models import F
from django.utils import timezone

from lab.runs import failures
from lab.runs.lanes import Lane, queue_of
from lab.runs.models.run import Run, RunQuerySet

SILENCE = timedelta(seconds=15)
MAX_RETRIES = 2


def recover() -> None:
    """Safe to call from any number of processes. It writes nothing when all is well."""
    long_ago = timezone.now() - SILENCE
    retry(Run.objects.filter(heartbeat_at__lt=long_ago))
    _send_again(Lane.SHORT, long_ago)  # A long worker finds its runs without their messages.


def _send_again(lane: Lane, long_ago: datetime) -> None:
    """A waiting run's message is lost if its queue is empty, or a later run has overtaken it."""
    runs = Run.objects.filter(lane=lane)
    lost = runs.filter(status=Run.Status.QUEUED, queued_at__lt=long_ago)
    if lost.exists() and queue_of(lane).pending_count():
        latest = runs.filter(status=Run.Status.RUNNING).order_by("queued_at").last()
        lost = lost.filter(queued_at__lt=latest.queued_at) if latest else lost.none()
    for run in lost.order_by("queued_at"):
        if lost.filter(pk=run.pk).update(queued_at=timezone.now()):
            run.enqueue()


def retry(runs: RunQuerySet) -> None:
    """Bounded, since the run itself may be what kills its workers."""
    lost = runs.filter(status=Run.Status.RUNNING)
    lost.filter(times_lost__gte=MAX_RETRIES).finish(Run.Status.FAILED, failure=failures.LOST)
    lost.filter(times_lost__lt=MAX_RETRIES).requeue(times_lost=F("times_lost") + 1)
