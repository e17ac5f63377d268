"""The workbench as a newcomer uses it."""

from urllib.parse import urlsplit

import pytest
from axe_playwright_python.sync_playwright import Axe
from django.http import QueryDict
from playwright.sync_api import expect

from lab.runs.models.result import result_key
from lab.workbench.links import read_link

SMALL = "workbench/?v=1&workload.requests=60&workload.conversations=10"
TRACE = b"timestamp,prompt_tokens,output_tokens\n" + b"".join(
    b"%d,%d,40\n" % (second, 500 + 300 * second) for second in range(30)
)


@pytest.fixture(autouse=True)
def _aborts_are_meant(allow_console):
    """htmx logs an error whenever a newer change aborts a request."""
    allow_console("htmx:sendAbort")
    allow_console("htmx:afterRequest")


def field(page, key):
    return page.locator(f'[name="{key}"]').first


def slider(page, key):
    return page.locator(f"#knob-{key.replace('.', '--')}-slider")


def link_in(page):
    return read_link(QueryDict(urlsplit(page.url).query))


def shows_its_address(page, part=""):
    """Waits until the address holds `part` and the result on show is the run of that address."""
    page.wait_for_url(lambda url: part in url)
    key = result_key(link_in(page).scenario, None)
    expect(page.locator(f'#result a[href*="{key}"]').first).to_be_attached()
    expect(page.locator("#status")).to_have_attribute("data-state", "done")
    return link_in(page).scenario


def tail(page):
    """The p99 of TTFT in the run on show, from its own download."""
    address = page.locator('#result a[href*=".json"]').first.evaluate("link => link.href")
    return page.request.get(address).json()["ttft_s"]["p99"]


def type_in(page, key, text):
    field(page, key).fill(text)
    field(page, key).press("Enter")


def serious_faults(page):
    violations = Axe().run(page).response["violations"]
    return {
        violation["id"]: [node["target"] for node in violation["nodes"][:3]]
        for violation in violations
        if violation["impact"] in ("serious", "critical")
    }


@pytest.mark.parametrize(("language", "other", "two"), [("en", "fa", "2"), ("fa", "en", "۲")])
def test_the_newcomers_path(page, site, language, other, two):
    page.goto(f"{site}/{language}/")
    page.locator(".hero a[href$='/workbench/']").click()
    shows_its_address(page, "workbench")
    page.evaluate("window.neverReloaded = true")
    incident = tail(page)

    slider(page, "workload.cold_ratio").press("Home")
    assert shows_its_address(page, "workload.cold_ratio=0&").workload.cold_ratio == 0
    expect(slider(page, "workload.cold_ratio")).to_be_focused()
    all_warm = tail(page)
    assert all_warm < incident

    expect(field(page, "pools.prefill")).to_be_hidden()
    page.locator("[value=split]").check()
    shows_its_address(page, "topology=split")
    expect(field(page, "pools.shared")).to_be_hidden()
    slider(page, "pools.prefill").fill("1")
    shows_its_address(page, "pools.prefill=2")
    expect(field(page, "pools.prefill")).to_have_value(two)
    with_tiers = tail(page)

    type_in(page, "cache.l2_gb", "0")
    type_in(page, "cache.l3_gb", "۰")
    scenario = shows_its_address(page, "cache.l3_gb=0")
    assert scenario.cache.l2_gb == 0
    assert tail(page) > with_tiers
    page.locator("[data-chart]").first.scroll_into_view_if_needed()
    expect(page.locator("[data-chart][data-drawn]").first).to_be_visible()
    assert page.evaluate("window.neverReloaded")

    page.locator("#pin-run").click()
    expect(page.locator("#unpin")).to_be_visible()
    page.go_back()
    expect(page.locator("#unpin")).to_be_hidden()
    assert shows_its_address(page) == scenario
    page.go_forward()
    expect(page.locator("#unpin")).to_be_visible()

    type_in(page, "pools.decode", two)
    scenario = shows_its_address(page, "pools.decode=2")
    page.locator("#language-switch").click()
    assert shows_its_address(page, f"/{other}/") == scenario
    assert link_in(page).pinned.pools.decode == 1

    page.locator("#language-switch").click()
    page.locator("#files summary").click()
    trace = {"name": "دوشنبه.csv", "mimeType": "text/csv", "buffer": TRACE + b"31,many,1\n"}
    field(page, "trace_files").set_input_files(trace)
    expect(page.locator("#knob-trace_files-error")).to_contain_text("many")
    field(page, "trace_files").set_input_files(trace | {"buffer": TRACE})
    expect(page.locator("#trace-title")).to_contain_text("دوشنبه.csv")
    expect(page.locator("#result [data-verdict]")).to_be_visible()
    expect(field(page, "replay.speed")).to_be_visible()
    assert tail(page) > 0


def test_a_link_that_nobody_has_run_starts_however_late_the_last_script_comes(page, site):
    held = []
    page.route("**/connection.js", lambda route: held.append(route))
    page.goto(f"{site}/en/{SMALL}&seed=4141", wait_until="commit")
    page.locator("[aria-valuetext]").first.wait_for()  # The workbench's own script has run,
    page.evaluate("() => new Promise((done) => setTimeout(done))")  # and so has its timer.
    page.unroute("**/connection.js")
    assert shows_its_address(page).seed == 4141


def test_a_late_reply_never_overwrites_a_newer_one(page, site):
    page.goto(f"{site}/en/{SMALL}")
    shows_its_address(page)
    type_in(page, "pools.decode", "2")
    shows_its_address(page, "pools.decode=2")

    # The first run is cached, so the reply that is held back carries a whole result.
    held = []
    page.route("**/workbench/?*", lambda route: held.append((route, route.fetch())), times=1)
    type_in(page, "pools.decode", "1")
    while not held:
        page.wait_for_timeout(20)
    expect(page.locator("#result")).to_have_css("opacity", "0.45")
    type_in(page, "pools.decode", "3")
    shows_its_address(page, "pools.decode=3")
    [(route, late)] = held
    assert "data-verdict" in late.text()
    route.fulfill(response=late)
    page.wait_for_timeout(300)
    assert shows_its_address(page).pools.decode == 3


def test_wrong_values_and_a_dropped_network_lose_nothing(page, site, allow_console):
    page.goto(f"{site}/en/{SMALL}")
    shows_its_address(page)
    page.locator("#group-slo summary").click()
    field(page, "slo.ttft_s").fill("soon")
    page.locator("#group-slo summary").click()
    field(page, "workload.qps").fill("0.7")
    expect(page.locator("#knob-slo--ttft_s-error")).to_be_visible()
    expect(field(page, "workload.qps")).to_be_focused()
    expect(field(page, "workload.qps")).to_have_value("0.7")
    page.locator("#show-error").click()
    expect(field(page, "slo.ttft_s")).to_be_focused()
    expect(field(page, "slo.ttft_s")).to_have_value("soon")

    allow_console("ERR_INTERNET_DISCONNECTED")
    allow_console("htmx:sendError")
    page.context.set_offline(True)
    type_in(page, "slo.ttft_s", "500 ms")
    expect(page.locator("#trouble")).to_contain_text("cannot be reached", use_inner_text=True)
    page.context.set_offline(False)
    page.locator("#trouble button").click()
    assert shows_its_address(page, "slo.ttft_s=0.5").workload.qps == 0.7
    expect(page.locator("#knob-slo--ttft_s-error")).to_be_hidden()

    page.locator("#group-routes summary").click()
    type_in(page, "new_route", "search")
    shows_its_address(page, "routes.search")
    expect(page.locator("#group-route-search")).to_be_visible()
    expect(field(page, "new_route")).to_have_value("")
    expect(field(page, "slo.ttft_s")).to_be_visible()


def test_a_long_run_shows_progress_and_can_be_cancelled(page, site):
    page.goto(f"{site}/en/workbench/?v=1&workload.requests=250000")
    expect(page.locator("#status progress")).to_be_visible()
    page.locator("#cancel").click()
    expect(page.locator("#status")).to_contain_text("stopped")
    expect(page.locator("#run")).to_be_visible()


def test_it_works_as_a_plain_form(new_context, site):
    page = new_context(java_script_enabled=False).new_page()
    page.goto(f"{site}/fa/{SMALL}")
    expect(slider(page, "workload.qps")).to_be_hidden()
    type_in(page, "workload.qps", "۰٫۹")
    assert shows_its_address(page, "workload.qps=0.9").workload.requests == 60


@pytest.mark.parametrize(("language", "scheme"), [("en", "light"), ("fa", "dark")])
def test_on_a_phone_the_verdict_stays_in_view_and_axe_finds_nothing(
    new_context, site, language, scheme
):
    page = new_context(viewport={"width": 390, "height": 800}, color_scheme=scheme).new_page()
    page.goto(f"{site}/{language}/")
    assert serious_faults(page) == {}
    page.goto(f"{site}/{language}/workbench/?preset=hidden-miss")
    shows_its_address(page, "v=1")
    for key in "workload.cold_ratio", "cache.l3_gb":
        slider(page, key).focus()
        expect(page.locator("#verdict-copy")).to_be_in_viewport(ratio=1)
    expect(page.locator("#verdict-copy")).to_have_text(page.locator("[data-verdict]").inner_text())
    page.locator("#knobs details, #pin details").evaluate_all(
        "all => all.forEach(d => d.open = true)"
    )
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    assert serious_faults(page) == {}
