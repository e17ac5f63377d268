"""The knobs that are always in view."""

from django.utils.translation import gettext_lazy as _

from lab.workbench.knobs.knob import (
    PER_SECOND,
    RATIO,
    REPLICAS,
    SECONDS,
    TIMES,
    Group,
    Knob,
    generated,
    replayed,
    when,
)

# A few cold requests in a hundred already decide the tail.
COLD_RATIOS = (
    *(0, 0.001, 0.002, 0.005, 0.01, 0.015, 0.02, 0.03, 0.04, 0.05, 0.06, 0.08, 0.1),
    *(0.12, 0.15, 0.2, 0.25, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1),
)
LOADS = (
    *(0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.8, 1, 1.1, 1.25, 1.4, 1.5, 1.6, 1.8, 2, 2.25, 2.5, 2.75),
    *(3, 3.5, 4, 5, 6, 8, 10, 12, 15, 20, 30, 50),
)
SPEEDS = (0.05, 0.1, 0.2, 0.3, 0.5, 0.75, 1, 1.25, 1.5, 2, 3, 4, 5, 7.5, 10, 20, 50, 100)
POOL_SIZES = (1, 2, 3, 4, 5, 6, 7, 8, 10, 12, 16, 24, 32, 48, 64)

TRAFFIC = Group(
    "traffic",
    _("Traffic"),
    folded=False,
    knobs=[
        Knob(
            "workload.cold_ratio",
            _("Cold ratio"),
            _("The share of requests that open a new conversation."),
            RATIO,
            generated,
            COLD_RATIOS,
            tone="cold",
        ),
        Knob(
            "workload.qps",
            _("Load"),
            _("How many requests arrive, on average."),
            PER_SECOND,
            lambda values: generated(values) and not values["workload.concurrency"],
            LOADS,
        ),
        Knob(
            "replay.speed",
            _("Replay speed"),
            _("At 2, the trace’s requests arrive twice as fast as recorded."),
            TIMES,
            replayed,
            SPEEDS,
        ),
        Knob(
            "replay.max_pause_s",
            _("Longest pause"),
            _("Longer pauses in the trace are cut to this."),
            SECONDS,
            replayed,
            zero=_("as recorded"),
            zero_help=_("0 keeps them."),
        ),
    ],
)

DESIGN = Group(
    "design",
    _("Pools and router"),
    folded=False,
    knobs=[
        Knob(
            "pools.topology",
            _("Topology"),
            _("Split separates prefill from decode. CPD also gives cold prefill its own pool."),
            options={"shared": _("Shared"), "split": _("Split"), "cpd": "CPD"},
            segmented=True,
        ),
        Knob(
            "pools.shared",
            _("Shared pool"),
            _("Each replica does prefill and decode in one batch."),
            REPLICAS,
            when("pools.topology", "shared"),
            POOL_SIZES,
        ),
        Knob(
            "pools.pre_prefill",
            _("Pre-prefill pool"),
            _("Computes cold prompts and writes their KV to L3."),
            REPLICAS,
            when("pools.topology", "cpd"),
            POOL_SIZES,
            tone="cold",
        ),
        Knob(
            "pools.prefill",
            _("Prefill pool"),
            _("Reads what is cached and computes the rest."),
            REPLICAS,
            when("pools.topology", "split", "cpd"),
            POOL_SIZES,
            tone="warm",
        ),
        Knob(
            "pools.decode",
            _("Decode pool"),
            _("Writes the answers, one token a step."),
            REPLICAS,
            when("pools.topology", "split", "cpd"),
            POOL_SIZES,
            tone="decode",
        ),
        Knob(
            "router.policy",
            _("Router"),
            _("How a request is given to a replica of its pool."),
            options={
                "round-robin": _("Round-robin"),
                "least-loaded": _("Least loaded"),
                "prefix-hash": _("Prefix hash"),
                "cache-aware": _("Cache-aware"),
            },
        ),
    ],
)

CACHE = Group(
    "cache",
    _("Cache tiers"),
    folded=False,
    knobs=[
        Knob(
            "cache.enabled",
            _("Reuse cached prefixes"),
            _("L1 is whatever GPU memory is free."),
        ),
        Knob(
            "cache.l2_gb",
            _("L2: host memory"),
            _("For each replica."),
            "GB",
            when("cache.enabled", True),
            (0, 50, 100, 200, 300, 500, 750, 1000, 1500, 2000, 3000, 4000, 6000, 8000),
            tone="l2",
            zero_help=_("0 turns the tier off."),
        ),
        Knob(
            "cache.l3_gb",
            _("L3: network store"),
            _("One for the cluster."),
            "GB",
            lambda values: values["cache.enabled"] or values["pools.topology"] == "cpd",
            (0, 250, 500, 1000, 1500, 2000, 3000, 4000, 5000, 7500, 10_000, 20_000, 50_000),
            tone="l3",
            zero_help=_("0 turns it off, but CPD needs it."),
        ),
    ],
)
