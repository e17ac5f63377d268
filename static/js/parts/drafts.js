// What is typed into a form[data-draft] goes to this browser at once, and to the server soon after.

import { Draft, say, stateAfter } from "./draft.js";

const TYPING_PAUSE_MS = 500;
const CHOICE_PAUSE_MS = 120;

const drafts = new Map();
const sent = new WeakMap();

function draftOf(form) {
  const name = form?.dataset?.draft;
  if (!name || !form.isConnected) return undefined;
  if (!drafts.has(name)) drafts.set(name, new Draft(name));
  const draft = drafts.get(name);
  draft.attach(form);
  return draft;
}

export function draftChanged(form, delay = CHOICE_PAUSE_MS) {
  draftOf(form)?.changed(delay);
}

export function adoptDrafts() {
  for (const form of document.querySelectorAll("form[data-draft]")) draftOf(form);
}

document.addEventListener("input", ({ target }) => {
  if (target.name === "met") return;
  draftChanged(target.form, target.matches("textarea, input:not([type])") ? TYPING_PAUSE_MS : CHOICE_PAUSE_MS);
});

// Every button sends the draft too. It waits for a save under way, which could otherwise undo it.
document.addEventListener("htmx:confirm", (event) => {
  const draft = draftOf(event.target);
  if (!draft) return;
  event.preventDefault();
  draft.rest().then(() => {
    if (!event.target.matches(".htmx-request")) sent.set(event.target, draft.sending());
    event.detail.issueRequest(true);
  });
});

document.addEventListener("htmx:beforeOnLoad", ({ target, detail }) => {
  if (sent.has(target) && detail.xhr.status === 200) draftOf(target)?.answered(sent.get(target));
});

// A drill's buttons load a new page.
document.addEventListener("submit", ({ target, defaultPrevented }) => defaultPrevented || draftOf(target)?.sending());

for (const failure of ["htmx:sendError", "htmx:responseError"]) {
  document.addEventListener(failure, ({ target, detail: { xhr } }) => {
    if (target.matches("form")) say(target, stateAfter(xhr.status) ?? "unsent");
    if (xhr.status === 401) draftOf(target)?.saveSoon(TYPING_PAUSE_MS);
  });
}

function saveAllNow() {
  for (const draft of drafts.values()) if (draft.isUnsaved) draft.saveSoon(0);
}

addEventListener("online", saveAllNow);
document.addEventListener("visibilitychange", saveAllNow);
