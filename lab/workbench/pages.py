"""The workbench as a response: the whole page, or for htmx the parts of it that changed."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

from django.core.cache import caches
from django.core.cache.utils import make_template_fragment_key
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect, QueryDict
from django.shortcuts import render
from django.utils.safestring import SafeString
from django.utils.translation import get_language
from django_htmx.http import HttpResponseClientRedirect, push_url, replace_url
from django_htmx.middleware import HtmxDetails

from lab.language.messages import explain
from lab.runs.models import Upload
from lab.workbench import comparison, trace_facts
from lab.workbench.actions import routes_on_offer
from lab.workbench.fields import control_id
from lab.workbench.files import as_suggested
from lab.workbench.forms import ScenarioForm
from lab.workbench.links import Link
from lab.workbench.outcomes import Outcome
from lab.workbench.results.fragment import render_results
from lab.workbench.stories import STORIES, Story


@dataclass
class Page:
    request: HttpRequest
    link: Link
    upload: Upload | None

    def show(
        self,
        outcome: Outcome,
        form: ScenarioForm | None = None,
        errors: Mapping[str, str] | None = None,
    ) -> HttpResponse:
        """`errors` are for controls that are not knobs, by name."""
        if HtmxDetails(self.request):
            polling = outcome.busy and self.request.method == "GET"
            template = "progress" if polling else "update"
            return self._render(template, outcome, form, errors, oob=True)
        response = self._render("page", outcome, form, errors)
        response.status_code = 422 if outcome.state == "invalid" else 200
        return response

    def move_to(self, link: Link, outcome: Outcome) -> HttpResponse:
        """After a POST that was accepted."""
        moved = replace(self, link=link)
        if not HtmxDetails(self.request):
            return HttpResponseRedirect(moved.url_watching(outcome), status=303)
        new_fields = _structure(link) != _structure(self.link)
        response = moved._render("update", outcome, oob=True, new_fields=new_fields)
        return (replace_url if link == self.link else push_url)(response, moved.url)

    def leave_for(self, link: Link) -> HttpResponse:
        url = replace(self, link=link).url
        if HtmxDetails(self.request):
            return HttpResponseClientRedirect(url)
        return HttpResponseRedirect(url, status=303)

    def form(self, data: QueryDict | None = None) -> ScenarioForm:
        replays = bool(self.link.trace)
        featured = self.story.knobs if self.story and not replays else ()
        return ScenarioForm(self.link.scenario, data, featured=featured, replays_trace=replays)

    @property
    def story(self) -> Story | None:
        return STORIES.get(self.link.preset)

    def url_watching(self, outcome: Outcome) -> str:
        return self.url + "".join(f"&run={run.id}" for run in outcome.runs)

    @cached_property
    def url(self) -> str:
        return f"{self.request.path}?{self.link.query}"

    @property
    def owns_upload(self) -> bool:
        owner = self.upload and self.upload.owner_id
        return owner is not None and owner == self.request.user.pk

    @property
    def problems(self) -> list[str]:
        return [explain(problem, get_language()) for problem in self.link.problems[:5]]

    @property
    def presets(self) -> list[dict[str, Any]]:
        return [
            {"name": name, "story": story, "current": name == self.link.preset}
            for name, story in STORIES.items()
        ]

    @property
    def is_untouched(self) -> bool:
        return self.link == Link.to_preset(self.link.preset)

    @property
    def routes_on_offer(self) -> list[str]:
        return routes_on_offer(self.link.scenario)

    @cached_property
    def comparison(self) -> comparison.Comparison | None:
        return comparison.compare(self.link)

    @cached_property
    def trace(self) -> dict[str, Any] | None:
        if not self.upload:
            return None
        suggested = as_suggested(self.link, self.upload)
        return {
            "facts": trace_facts.facts_of(self.upload),
            "suggestion": trace_facts.suggestion_for(self.upload, self.link.scenario),
            "suggested": self.link.changed(scenario=suggested.scenario),
            "is_as_suggested": suggested.scenario == self.link.scenario,
        }

    @property
    def without_trace(self) -> Link:
        return self.link.changed(trace="")

    def _render(
        self,
        template: str,
        outcome: Outcome,
        form: ScenarioForm | None = None,
        errors: Mapping[str, str] | None = None,
        **context: bool,
    ) -> HttpResponse:
        values: dict[str, Any] = {
            "page": self,
            "link": self.link,
            "outcome": outcome,
            "watch_url": self.url_watching(outcome),
            **context,
        }
        if template != "progress":
            form = form or self.form()
            errors = {name: text for name, text in (errors or {}).items() if text}
            form.errors |= {name: text for name, text in errors.items() if name in form.knobs}
            feedback = form.feedback
            feedback["errors"] |= {f"{control_id(name)}-field": errors[name] for name in errors}
            values |= {
                "form": form,
                "errors": errors,
                "feedback": json.dumps(feedback),
                "story": self.story,
                "result": self._results(outcome, keep=template == "page"),
            }
        return render(self.request, f"workbench/{template}.html", values)

    def _results(self, outcome: Outcome, *, keep: bool) -> SafeString | None:
        """A whole class opens the same link, but a changed knob's results are seen once."""
        result, pinned = outcome.result, outcome.pinned
        if result is None:
            return None
        draw = partial(render_results, result, pinned, query=self.link.query)
        if not keep:
            return draw()
        key = make_template_fragment_key("results", [result, pinned, self.link.query])
        return caches["template_fragments"].get_or_set(key, draw, None)


def _structure(link: Link) -> object:
    """What decides which fields the form has."""
    return set(link.scenario.workload.routes), link.scenario.model.shape
