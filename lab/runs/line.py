"""The long lane's line is of visitors: each starts one run, and then goes to the back."""

from collections import defaultdict
from datetime import datetime
from typing import Any, NamedTuple
from uuid import UUID

from django.db.models import Max, Q, QuerySet
from django.utils.functional import cached_property

from lab.runs.lanes import LONG_PLACES, Lane

Visitor = int | None
"""The site's own runs count as one visitor's."""


class Waiting(NamedTuple):
    run_id: UUID
    visitor: Visitor
    queued_at: datetime


class LongLine:
    """As it stands now. The workers, the pages and the health check all read this one order."""

    def __init__(self, runs: QuerySet[Any]) -> None:
        self._runs = runs.filter(lane=Lane.LONG)
        self._served: set[Visitor] = set()
        self._waiting: dict[Visitor, list[Waiting]] = defaultdict(list)
        rows = self._runs.filter(status__in=("queued", "running")).order_by("queued_at")
        for status, pk, visitor, at in rows.values_list("status", "pk", "owner", "queued_at"):
            if status == "running":
                self._served.add(visitor)
            else:
                self._waiting[visitor].append(Waiting(pk, visitor, at))

    def next_besides(self, held: set[Visitor]) -> UUID | None:
        """For a worker that already holds runs of these visitors."""
        firsts = [own[0] for visitor, own in self._waiting.items() if visitor not in held]
        if len(firsts) > 1:
            firsts.sort(key=self._standing)
        return firsts[0].run_id if firsts else None

    def runs_ahead_of(self, run_id: UUID, visitor: Visitor) -> int:
        """While there is a place for each visitor, a run waits only for its own visitor's."""
        own = [run.run_id for run in self._waiting.get(visitor, ())]
        if run_id not in own:  # It has just started.
            return 0
        # A run that must end first is ahead too, or a page would say that this one has begun.
        in_the_way = int(visitor in self._served or len(self._served) >= LONG_PLACES)
        if len(self._served | set(self._waiting)) <= LONG_PLACES:
            return in_the_way + own.index(run_id)
        order = sorted(
            (round_number, self._standing(run), run.run_id)
            for runs in self._waiting.values()
            for round_number, run in enumerate(runs)
        )
        return in_the_way + [pk for _, _, pk in order].index(run_id)

    def unserved_since(self) -> datetime | None:
        """When the visitor who has waited longest with nothing running began to."""
        unserved = (visitor for visitor in self._waiting if visitor not in self._served)
        return min((self._joined_at[visitor] for visitor in unserved), default=None)

    def _standing(self, run: Waiting) -> tuple[bool, datetime]:
        return run.visitor in self._served, self._joined_at[run.visitor]

    @cached_property
    def _joined_at(self) -> dict[Visitor, datetime]:
        joined = {visitor: own[0].queued_at for visitor, own in self._waiting.items()}
        theirs = Q(owner__in=joined.keys() - {None})
        if None in joined:
            theirs |= Q(owner=None)
        ended = self._runs.filter(theirs, claim__isnull=False, finished_at__gt=min(joined.values()))
        for visitor, last in ended.values_list("owner").annotate(Max("finished_at")):
            joined[visitor] = max(joined[visitor], last)
        return joined
