"""Time from a knob change to redrawn charts, in Chromium against a real `kargah serve`.

    python -m tests.benchmarks.redraw [PRESET ...]

Each change is to a cold ratio that has never been run, so no result comes from the cache.
"""

import os
import statistics
import sys
import tempfile
from itertools import product
from pathlib import Path

from playwright.sync_api import sync_playwright

from tests.chromium import QUIET, find_chromium
from tests.processes import Kargah

TARGET_S = 1.0
CHANGES = 9
# Charts are drawn only in or near view. The tall window holds all eight.
WINDOWS = {"laptop": {"width": 1366, "height": 768}, "tall": {"width": 1366, "height": 4000}}

CHANGE_AND_WAIT = """async (value) => {
  const old = document.querySelector("[data-verdict]");
  const field = document.querySelector('[name="workload.cold_ratio"]');
  const start = performance.now();
  const until = async (holds) => {
    do await new Promise(requestAnimationFrame); while (!holds());
    return (performance.now() - start) / 1000;
  };
  field.value = value;
  field.dispatchEvent(new Event("change", { bubbles: true }));
  const verdict = await until(() => !old.isConnected);
  const inView = (chart) => {
    const { top, bottom } = chart.getBoundingClientRect();
    return chart.checkVisibility() && bottom > 0 && top < innerHeight;
  };
  const undrawn = () => document.querySelectorAll("[data-chart]:not([data-drawn])");
  const first = await until(() => document.querySelector("[data-chart][data-drawn]"));
  const all = await until(() => ![...undrawn()].some(inView));
  return [verdict, first, all];
}"""


def measure(page, url, offset):
    page.goto(url)
    page.locator("[data-chart]").first.evaluate("chart => chart.scrollIntoView()")
    page.wait_for_selector("[data-chart][data-drawn]")
    ratio = float(page.input_value('[name="workload.cold_ratio"]'))
    values = [f"{abs(ratio - (step + offset) / 1000):.4f}" for step in range(1, CHANGES + 1)]
    return zip(*(page.evaluate(CHANGE_AND_WAIT, value) for value in values), strict=True)


def main(presets):
    chromium = find_chromium()
    if not chromium:
        sys.exit("This benchmark needs Chromium on PATH.")
    with (
        tempfile.TemporaryDirectory() as folder,
        Kargah(Path(folder) / "data", "serve", "--port", "0") as site,
        sync_playwright() as playwright,
    ):
        url = f"{site.url}/en/workbench/?preset="
        site.wait_until_idle()
        browser = playwright.chromium.launch(executable_path=chromium, args=QUIET)
        print(f"{os.cpu_count()} cores, {CHANGES} changes a preset, target {TARGET_S} s")
        print("Median seconds to the verdict, the first chart and all in view; then the slowest.")
        for preset, (index, window) in product(presets, enumerate(WINDOWS)):
            with browser.new_page(viewport=WINDOWS[window]) as page:
                times = list(measure(page, url + preset, offset=index / 2))
            figures = *map(statistics.median, times), max(times[-1])
            print(f"{preset:14}{window:7}", *(f"{figure:6.2f}" for figure in figures))


if __name__ == "__main__":
    main(sys.argv[1:] or ["incident", "cpd"])
