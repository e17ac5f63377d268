"""Where widgets, sheets and decision records send their forms."""

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST
from django.views.decorators.vary import vary_on_headers

from exercises.learning.notes import save_note
from exercises.reading.decisions import note_name, render_decision
from exercises.reading.twins import SIDE_BY_SIDE, is_side_by_side
from exercises.reading.widgets import render_form, save_sheet, sheet_widget
from exercises.views.access import current_version, page_that_places
from exercises.widgets import WIDGETS
from exercises.widgets.form import Widget


@vary_on_headers("HX-Request")
def widget(request: HttpRequest, name: str) -> HttpResponse:
    """It only calculates. It is a POST because a pasted file is too long for a URL."""
    if name not in WIDGETS:
        raise Http404
    return _answer(request, WIDGETS[name](request.POST.dict()), name)


@never_cache
@vary_on_headers("HX-Request")
def sheet(request: HttpRequest, slug: str, name: str) -> HttpResponse:
    version = current_version(request, slug)
    page = page_that_places(request, version, "sheet", name)
    back = f"{version.piece.page_url(page.name)}#sheet-{name}"
    if request.method == "POST":
        save_sheet(request, version, name, {} if "reset" in request.POST else request.POST.dict())
    worked = sheet_widget(request, version, name)
    return _answer(request, worked, f"{slug}/{name}", back)


@require_POST
def decision(request: HttpRequest, slug: str, name: str) -> HttpResponse:
    version = current_version(request, slug)
    page = page_that_places(request, version, "decision", name)
    chosen, error = request.POST.get("option", ""), ""
    if "again" in request.POST:
        save_note(request, version, note_name(name), {})
    elif chosen in [option.name for option in version.document.decisions[name].options]:
        save_note(request, version, note_name(name), {"option": chosen})
    else:
        error = _("Choose one of the options first.")
    if request.headers.get("HX-Request"):
        return HttpResponse(render_decision(request, version, name, error))
    query = f"?{SIDE_BY_SIDE}" if is_side_by_side(request) else ""
    return redirect(f"{version.piece.page_url(page.name)}{query}#decision-{name}")


def _answer(request: HttpRequest, worked: Widget, key: str, back: str = "") -> HttpResponse:
    if request.headers.get("HX-Request"):
        return render(request, "exercises/widgets/output.html", {"widget": worked})
    context = {
        "widget": worked,
        "form": render_form(request, worked, request.path, key),
        "back": back,
    }
    return render(request, "exercises/widgets/page.html", context)
