// One form's draft in this tab. It outlives the form, which htmx replaces after every button.
// Each request carries `base`, the marks of the values that this tab knows of in each field, so the
// server can tell what was typed here from what is only an old copy. See exercises/learning/drafts.py.

import { headers, report } from "../connection.js";
import { copiesOf, copyAt, dropCopy, dropOwnCopy, keepCopy } from "./copies.js";
import { fill, isSame, markOf, startOf, valuesOf } from "./fields.js";

const RETRY_MS = 5000;
const MOST_MARKS = 50;

export function stateAfter(status) {
  if (status === 401) return "signedOut";
  return status >= 400 && status < 500 && status !== 429 ? "expired" : null;
}

export function say(form, state) {
  const note = form.querySelector(".draft-state");
  if (!note) return;
  note.dataset.state = state;
  note.textContent = note.dataset[state] ?? "";
}

function showSetAside(form, texts) {
  const box = document.querySelector(`[data-set-aside="${form.id}"]`);
  if (!box || !texts.length) return;
  const fold = box.querySelector("details");
  const asParagraph = (textContent) => Object.assign(document.createElement("p"), { className: "own-text", dir: "auto", textContent });
  fold.replaceChildren(fold.firstElementChild, ...texts.map(asParagraph));
  box.hidden = box.querySelector(".notice").hidden = false;
  fold.open = true;
}

export class Draft {
  #base = {};
  #copy = null;
  #isKept = true;
  #leftovers = [];
  #timer;
  #saving = Promise.resolve();

  constructor(name) {
    this.name = name;
  }

  get isUnsaved() {
    return Boolean(this.#copy && !this.#copy.revision);
  }

  /** Takes a form as the server drew it, and puts back whatever the browser has that is newer. */
  attach(form) {
    const isFirst = !this.form;
    const isNew = form !== this.form;
    if (isNew) this.#base = {};
    this.form = form;
    const drawn = isNew ? JSON.parse(form.elements.base?.value ?? "{}") : {};
    // A drill's second box arrives after its form.
    for (const [name, texts] of Object.entries(startOf(form))) this.#base[name] ??= [markOf(texts), ...(drawn[name] ?? [])];
    if (isFirst) this.#open();
    else if (isNew && this.#copy && this.#isAhead(this.#copy)) this.#restore(this.#copy);
    else if (isNew && form.dataset.revision) this.#keep(Number(form.dataset.revision));
  }

  changed(delay) {
    this.#keep();
    if (this.form.querySelector(".draft-state:is([data-state=saved], [data-state=merged])")) say(this.form, "typing");
    this.saveSoon(delay);
  }

  saveSoon(delay) {
    clearTimeout(this.#timer);
    // One at a time, or an older draft could arrive last.
    this.#timer = setTimeout(() => (this.#saving = this.#saving.then(() => this.#save())), delay);
  }

  /** Resolves once no save is under way or planned. */
  rest() {
    clearTimeout(this.#timer);
    return this.#saving;
  }

  /** Call before the form is sent. The reply may be lost, so what goes out is known from now on. */
  sending() {
    const values = valuesOf(this.form);
    for (const [name, texts] of Object.entries(values)) {
      const [first, ...others] = new Set([...(this.#base[name] ?? []), markOf(texts)]);
      this.#base[name] = [first, ...others.slice(-MOST_MARKS)];
    }
    if (this.form.elements.base) this.form.elements.base.value = JSON.stringify(this.#base);
    this.#keep();
    return values;
  }

  /** A button's request has brought the part back, drawn from `sent`. */
  answered(sent) {
    for (const [name, texts] of Object.entries(sent)) this.#base[name] = [markOf(texts)];
    if (!isSame(sent, valuesOf(this.form))) return this.#keep();
    this.#copy = null;
    return dropOwnCopy(this.name);
  }

  #open() {
    const { owner } = this.form.dataset;
    const copies = copiesOf(this.name);
    // A guest's work passes to whoever signs in here. An account's waits for that account.
    const isOurs = (copy) => copy.owner === owner || (!copy.owner && !copy.revision);
    if (!owner && copies.some((copy) => !isOurs(copy) && !copy.revision)) say(this.form, "held");
    for (const copy of copies.filter(isOurs)) {
      if (this.#isAhead(copy) && !this.#isOvertaken(copy)) this.#leftovers.push(copy.key);
      else dropCopy(copy.key);
    }
    const wasTypedEarly = !isSame(valuesOf(this.form), startOf(this.form));
    if (wasTypedEarly) this.changed(0);
    else this.#restoreLeftover();
  }

  #isAhead({ values, revision }) {
    const start = startOf(this.form);
    const differs = Object.keys(values).some((name) => !isSame(values[name], start[name]));
    return differs && (!revision || revision > Number(this.form.dataset.revision));
  }

  // Another device has saved since. The server gives an age, since its clock is not ours.
  #isOutdated({ at, revision }) {
    const { age } = this.form.dataset;
    return !revision && Boolean(age) && at < Date.now() - 1000 * age;
  }

  // A later choice replaces an earlier one. Prose is never dropped: the server keeps both.
  #isOvertaken(copy) {
    return this.#isOutdated(copy) && ![...this.form.elements].some((each) => each.matches("textarea"));
  }

  // One at a time, each saved before the next is shown.
  #restoreLeftover() {
    while (this.#leftovers.length) {
      const copy = copyAt(this.#leftovers.shift());
      if (!copy) continue;
      this.#restore(copy);
      if (this.#isKept) dropCopy(copy.key);
      return;
    }
  }

  #restore(copy) {
    fill(this.form, copy.values);
    for (const name of Object.keys(copy.values).filter((each) => each in this.#base)) {
      this.#base[name] = copy.base?.[name] ?? (this.#isOutdated(copy) ? [null] : this.#base[name]);
    }
    this.changed(0);
  }

  #keep(revision) {
    const { owner } = this.form.dataset;
    this.#copy = { owner, at: Date.now(), values: valuesOf(this.form), base: { ...this.#base }, revision };
    this.#isKept = keepCopy(this.name, this.#copy);
  }

  async #save() {
    if (!this.form.isConnected) return;
    const sent = this.sending();
    const body = new URLSearchParams(new FormData(this.form));
    body.set("action", "save");
    if (headers()["X-CSRFToken"]) body.delete("csrfmiddlewaretoken");
    try {
      const response = await fetch(this.form.getAttribute("action"), { method: "POST", body, headers: headers() });
      await report(response);
      const refusal = stateAfter(response.status);
      if (refusal) say(this.form, refusal);
      else this.#saved(sent, await response.json());
      if (refusal === "signedOut") this.saveSoon(RETRY_MS);
    } catch {
      say(this.form, this.#isKept ? "offline" : "unkept");
      this.saveSoon(RETRY_MS);
    }
  }

  #saved(sent, detail) {
    const { form } = this;
    if (!detail.draft) return say(form, "over");
    const { base, adopted, revision } = detail.draft;
    const typed = valuesOf(form);
    for (const name of Object.keys(sent).filter((each) => each in base)) {
      if (!(name in adopted)) this.#base[name] = [markOf(sent[name]), ...base[name]];
      else if (isSame(typed[name], sent[name])) this.#adopt(name, adopted[name], base[name]);
    }
    const isAllSaved = isSame(typed, sent);
    this.#keep(isAllSaved ? revision : undefined);
    showSetAside(form, detail.draft.set_aside);
    if (detail.over) say(form, "over");
    else say(form, Object.keys(adopted).length ? "merged" : "saved");
    if (!isAllSaved) return undefined;
    form.dispatchEvent(new CustomEvent("draft:saved", { bubbles: true, detail }));
    return this.#restoreLeftover();
  }

  // A field that cannot show the other tab's value keeps its old base, and so never replaces it unseen.
  #adopt(name, texts, marks) {
    const before = valuesOf(this.form)[name];
    fill(this.form, { [name]: texts });
    const shown = valuesOf(this.form)[name];
    if (!isSame(shown, before)) this.#base[name] = [markOf(shown), ...marks];
  }
}
