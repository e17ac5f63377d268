// Forms that load a new page. Each is sent once, and one that holds work leaves only if it can arrive.

// A reply that is a download, or a load that was stopped, leaves this page open with no event to say so.
const RELEASE_MS = 8000;
const OTHER_WINDOW_MS = 1000;
const NOT_TYPED = "button, fieldset, output, [type='hidden'], [type='submit'], [readonly]";

const releases = new Map();
let cleared = null;

function hold(form, forMs) {
  clearTimeout(releases.get(form));
  releases.set(form, forMs && setTimeout(release, forMs, form));
  form.setAttribute("aria-busy", "true");
}

function release(form) {
  clearTimeout(releases.get(form));
  releases.delete(form);
  form.removeAttribute("aria-busy");
}

function isFilled(control) {
  if (control.matches(NOT_TYPED)) return false;
  if (control.matches("[type='radio'], [type='checkbox']")) return control.checked !== control.defaultChecked;
  return control.options ? control.selectedIndex > 0 && !control.selectedOptions[0].defaultSelected : control.value !== "";
}

// A form with a password is how one gets back in, so it does not wait on the old login.
const holdsWork = (form) => !form.querySelector("[type='password']") && [...form.elements].some(isFilled);

export function guardForms({ isClear, onLeaving }) {
  async function sendIfClear(form, submitter) {
    hold(form);
    const mayGo = await isClear({ asSamePerson: holdsWork(form) });
    release(form);
    if (!mayGo) return;
    cleared = form;
    form.requestSubmit(submitter?.form === form ? submitter : null);
    cleared = null;
  }

  // On the window, so that htmx and the page's own scripts have had their say.
  addEventListener("submit", (event) => {
    const { target: form, submitter } = event;
    if (event.defaultPrevented || form.getAttribute("method") !== "post") return;
    if (releases.has(form)) {
      event.preventDefault();
    } else if (form !== cleared && (holdsWork(form) || !navigator.onLine)) {
      event.preventDefault();
      sendIfClear(form, submitter);
    } else {
      hold(form, form.hasAttribute("target") ? OTHER_WINDOW_MS : RELEASE_MS);
      onLeaving(form);
    }
  });

  addEventListener("pageshow", ({ persisted }) => persisted && [...releases.keys()].forEach(release));
}
