"""Things that break mid-run."""

from django.utils.translation import gettext_lazy as _

from lab.workbench.knobs.knob import SECONDS, TIMES, Condition, Group, Knob


def _scheduled(key: str) -> Condition:
    return lambda values: values.get(key) is not None


FAULTS = Group(
    "faults",
    _("Faults"),
    knobs=[
        Knob(
            "faults.lose_replica_at_s",
            _("Lose a replica at"),
            _("Its requests are retried or rejected."),
            SECONDS,
            blank=_("never"),
        ),
        Knob(
            "faults.lose_replica_pool",
            _("From the pool"),
            _("One of the pools that this topology has."),
            applies=_scheduled("faults.lose_replica_at_s"),
            options={
                "shared": _("Shared pool"),
                "pre_prefill": _("Pre-prefill pool"),
                "prefill": _("Prefill pool"),
                "decode": _("Decode pool"),
            },
        ),
        Knob(
            "faults.lose_replica_for_s",
            _("It returns after"),
            _("With empty caches."),
            SECONDS,
            _scheduled("faults.lose_replica_at_s"),
            zero_help=_("At 0 it never does."),
        ),
        Knob(
            "faults.flush_at_s",
            _("Flush the cache at"),
            _("Warm requests must then be computed again."),
            SECONDS,
            blank=_("never"),
        ),
        Knob(
            "faults.flush_tier",
            _("Tier to flush"),
            _("The other tiers keep their copies."),
            applies=_scheduled("faults.flush_at_s"),
            options={"l1": "L1", "l2": "L2", "l3": "L3", "all": _("All tiers")},
        ),
        Knob(
            "faults.slow_l3_at_s",
            _("Slow L3 at"),
            _("Reads and writes both lose bandwidth."),
            SECONDS,
            blank=_("never"),
        ),
        Knob(
            "faults.slow_l3_factor",
            _("Slower by"),
            _("The bandwidth of L3 is divided by this."),
            TIMES,
            _scheduled("faults.slow_l3_at_s"),
        ),
        Knob(
            "faults.slow_l3_for_s",
            _("It recovers after"),
            _("At 0 it stays slow to the end of the run."),
            SECONDS,
            _scheduled("faults.slow_l3_at_s"),
        ),
    ],
)
