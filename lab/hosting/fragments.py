"""The store behind templates' `{% cache %}` tags.

A fragment's tag names all that it shows, so none expires and each process keeps its own.
"""

from typing import Any

from django.utils.translation import get_language

MOST_FRAGMENTS = 5000


def store(*, debug: bool) -> dict[str, Any]:
    if debug:  # So that an edited template shows.
        return {"BACKEND": "django.core.cache.backends.dummy.DummyCache"}
    return {
        "BACKEND": "django.core.cache.backends.locmem.LocMemCache",
        "LOCATION": "fragments",
        "KEY_FUNCTION": _in_active_language,
        "OPTIONS": {"MAX_ENTRIES": MOST_FRAGMENTS},
    }


def _in_active_language(key: str, prefix: str, version: int) -> str:
    return f"{get_language()}:{key}"
