"""The ways in and out: signing up, signing in, a reset link, signing out."""

from copy import copy

from django.contrib import messages
from django.contrib.auth import login, logout
from django.db import IntegrityError, transaction
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect, QueryDict
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache
from django.views.decorators.csrf import ensure_csrf_cookie
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_POST, require_safe

from lab.accounts.access import has_account
from lab.accounts.forms import TAKEN, NewPasswordForm, SignInForm, SignUpForm
from lab.accounts.guests import BACKEND
from lab.accounts.lockouts import unlock
from lab.accounts.merging import merge_guest
from lab.accounts.models import User
from lab.accounts.repeats import note_sign_up, repeated_sign_up
from lab.accounts.resets import user_to_reset
from lab.accounts.throttles import NEW_USERS, client_address


def posted(request: HttpRequest) -> QueryDict | None:
    return request.POST if request.method == "POST" else None


@never_cache
@sensitive_post_parameters()
def sign_up(request: HttpRequest) -> HttpResponse:
    if has_account(request):
        return _onward(request)
    form = SignUpForm(posted(request))
    if form.is_valid():
        NEW_USERS.take(client_address(request))
        note_sign_up(request)
        user = copy(_guest(request)) or User()
        if _saved(form, user):
            return _welcome(request, user)
    if made := repeated_sign_up(request, form):
        return _welcome(request, made)
    return render(request, "accounts/sign_up.html", {"form": form, "next": _next(request)})


@never_cache
@sensitive_post_parameters()
def sign_in(request: HttpRequest) -> HttpResponse:
    form = SignInForm(posted(request))
    if user := form.account(request):
        _enter(request, user)
        return _onward(request)
    return render(request, "accounts/sign_in.html", {"form": form, "next": _next(request)})


@never_cache
@sensitive_post_parameters()
def reset(request: HttpRequest, number: int, token: str) -> HttpResponse:
    user = user_to_reset(number, token)
    if user is None:
        return render(request, "accounts/reset_spent.html", status=404)
    form = (SignUpForm if user.is_guest else NewPasswordForm)(posted(request))
    changed = copy(user)
    if form.is_valid() and _saved(form, changed):
        unlock(changed)
        _enter(request, changed)
        messages.success(request, _("Your new password is set."))
        return redirect(_next(request) or "accounts:account")
    return render(request, "accounts/reset.html", {"form": form, "person": user})


@require_POST
def sign_out(request: HttpRequest) -> HttpResponse:
    if has_account(request):  # A guest would have no way back.
        logout(request)
        messages.success(request, _("You have signed out."))
    return redirect("home")


@never_cache
@require_safe
@ensure_csrf_cookie
def check(request: HttpRequest) -> HttpResponse:
    """Asked before a form leaves its page. `VisitMiddleware` answers if the login has dropped."""
    return HttpResponse(status=204)


def _welcome(request: HttpRequest, user: User) -> HttpResponse:
    _enter(request, user)
    messages.success(request, _("Your account is ready, and your work is kept in it."))
    return _onward(request)


def _guest(request: HttpRequest) -> User | None:
    return request.user if isinstance(request.user, User) and request.user.is_guest else None


def _saved(form: NewPasswordForm, user: User) -> bool:
    try:
        with transaction.atomic():
            form.save(user)
    except IntegrityError:  # Someone took the name since the form was checked.
        form.add_error("username", TAKEN)
    return not form.errors


def _enter(request: HttpRequest, user: User) -> None:
    guest = _guest(request)
    if guest and guest.pk != user.pk:
        merge_guest(guest, user)
        messages.success(request, _("The work that you did as a guest is now in your account."))
    login(request, user, backend=BACKEND)


def _next(request: HttpRequest) -> str:
    wanted = request.POST.get("next") or request.GET.get("next", "")
    is_here = url_has_allowed_host_and_scheme(wanted, None) and wanted.startswith("/")
    return wanted if is_here and wanted.isprintable() else ""


def _onward(request: HttpRequest) -> HttpResponse:
    return HttpResponseRedirect(_next(request) or reverse("accounts:account"))
