"""A large trace takes seconds to read, so its readers report as they go, and can be stopped."""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import TypeVar

T = TypeVar("T")

Progress = Callable[[float], None]
Pulse = Callable[[], None]
"""For a step that cannot tell how far it is. Like a `Progress`, it can raise to stop the work."""

ITEMS_BETWEEN_PULSES = 1000


def unheard(fraction: float = 0) -> None:
    """Stands in for either when nobody listens."""


def pulsing(items: Iterable[T], pulse: Pulse) -> Iterator[T]:
    """It does not read ahead, so a reader's line number stays that of the item in hand."""
    rest = iter(items)
    for first in rest:
        pulse()
        yield first
        yield from islice(rest, ITEMS_BETWEEN_PULSES - 1)
