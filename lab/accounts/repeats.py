"""A sign-up that is sent twice. The browser drops the first reply, and with it the new session."""

from contextlib import suppress

from django.core.cache import cache
from django.http import HttpRequest
from django.utils.crypto import salted_hmac

from lab.accounts.forms import SignUpForm, check_password
from lab.accounts.models import User
from lab.accounts.spelling import username_key

REMEMBERED_S = 120


def note_sign_up(request: HttpRequest) -> None:
    if key := _key(request):
        with suppress(Exception):  # Signing up must work while the cache is down.
            cache.set(key, True, REMEMBERED_S)


def repeated_sign_up(request: HttpRequest, form: SignUpForm) -> User | None:
    """The account that this browser has just asked for. Its password is checked as at sign-in."""
    if list(form.errors) != ["username"] or not _was_noted(request):
        return None
    return check_password(request, request.POST["username"], form.cleaned_data["new_password"])


def _was_noted(request: HttpRequest) -> bool:
    with suppress(Exception):
        return bool((key := _key(request)) and cache.get(key))
    return False


def _key(request: HttpRequest) -> str:
    browser, name = request.META.get("CSRF_COOKIE"), request.POST.get("username", "")[:1000]
    if not (browser and name):
        return ""
    return salted_hmac(__name__, f"{browser}:{username_key(name)}", algorithm="sha256").hexdigest()
