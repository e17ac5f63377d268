"""Who gets in, and what happens to those who cannot."""

from django.utils.translation import gettext_lazy as _

from lab.workbench.knobs.knob import NONE, REPLICAS, REQUESTS, SECONDS, TOKENS, Group, Knob, when
from lab.workbench.knobs.machines import MODELS

FALLING_BACK = when("admission.degrade", "fallback")

ADMISSION = Group(
    "admission",
    _("Admission control"),
    knobs=[
        Knob(
            "admission.max_in_flight",
            _("In-flight cap"),
            _("For the whole cluster; the rest wait at the router."),
            REQUESTS,
            zero=NONE,
            zero_help=_("0 is no cap."),
        ),
        Knob(
            "admission.max_cold_in_flight",
            _("Cap on cold requests"),
            _("How many may be in flight at once."),
            REQUESTS,
            zero=NONE,
            zero_help=_("0 is no cap."),
        ),
        Knob(
            "admission.cold_lane",
            _("Cold lane"),
            _("Places under the cap kept for cold requests, which use no others."),
            REQUESTS,
            zero=NONE,
            zero_help=_("0 is no lane."),
        ),
        Knob(
            "admission.cold_overflow",
            _("Let the cold lane overflow"),
            _("When it is full, a cold request may take a warm place and the warm path."),
            applies=lambda values: bool(values["admission.cold_lane"]),
        ),
        Knob(
            "admission.cold_borrows_decode",
            _("Let cold prefill borrow decode"),
            _("Cold prompts may be computed on decode replicas, in the same batch as answers."),
            applies=when("pools.topology", "split", "cpd"),
        ),
        Knob(
            "admission.deadline_s",
            _("Warm deadline"),
            _("A warm request whose prefill has not begun by then is dropped."),
            SECONDS,
            zero=NONE,
            zero_help=_("0 is no deadline."),
        ),
        Knob(
            "admission.cold_deadline_s",
            _("Cold deadline"),
            _("A cold request whose prefill has not begun by then is dropped."),
            SECONDS,
            zero=NONE,
            zero_help=_("0 is no deadline."),
        ),
        Knob(
            "admission.degrade",
            _("Under pressure"),
            _("What happens to a cold request that would wait too long."),
            options={
                "none": _("Let it wait"),
                "trim": _("Trim its context"),
                "fallback": _("Use a small model"),
                "refuse": _("Say when to retry"),
            },
        ),
        Knob(
            "admission.degrade_after_s",
            _("Too long a wait"),
            _("A cold request that expects to wait longer than this is degraded."),
            SECONDS,
            when("admission.degrade", "trim", "fallback", "refuse"),
        ),
        Knob(
            "admission.trim_tokens",
            _("Trim to"),
            _("How much of the uncached prompt is kept."),
            TOKENS,
            when("admission.degrade", "trim"),
        ),
        Knob(
            "admission.fallback_model",
            _("Small model"),
            _("Answers the degraded requests, on GPUs of its own."),
            applies=FALLING_BACK,
            options=MODELS,
        ),
        Knob(
            "admission.fallback_replicas",
            _("Small model’s pool"),
            _("Its GPUs count towards the total."),
            REPLICAS,
            FALLING_BACK,
        ),
        Knob(
            "admission.fallback_gpus_per_replica",
            _("Small model’s replica size"),
            _("The GPUs that hold one copy of the model between them."),
            "GPU",
            FALLING_BACK,
        ),
        Knob(
            "admission.max_retries",
            _("Retries"),
            _("How often a client tries again after a refusal or a lost replica."),
            _("tries"),
        ),
    ],
)
