// A calculator or a sheet keeps what was typed into it, across reloads and languages.
// A sheet is saved on the server, so the browser holds its values only until they arrive there.
// It names the fields that were changed here, and takes the rest from the reply: another tab may be ahead.

import { keep, read } from "./kept.js";

const account = document.getElementById("account-link")?.dataset.account;

const isChanged = (field) =>
  field.options ? !field.selectedOptions[0]?.defaultSelected : field.value !== field.defaultValue;
const valuesOf = (fields) => (fields.length ? Object.fromEntries(fields.map((field) => [field.name, field.value])) : null);

/** Gives the fields that it filled. */
function restore(fields, typed) {
  const filled = fields.filter((each) => Object.hasOwn(typed ?? {}, each.name));
  for (const field of filled) {
    field.value = typed[field.name];
    field.closest("details.fold")?.toggleAttribute("open", true);
  }
  return filled;
}

/** Like `adoptSheet`, it says whether the page's results are behind its fields. */
function adoptCalculator(form, fields, key) {
  form.addEventListener("input", () => keep("localStorage", key, valuesOf(fields.filter(isChanged))));
  restore(fields, read("localStorage", key));
  return fields.some(isChanged);
}

function adoptSheet(form, fields, guestKey) {
  const key = account ? `${guestKey}@${account}` : guestKey;
  const unsent = new Set(fields.filter(isChanged));
  for (const field of fields) {
    const saved = field.value;
    field.defaultValue = field.dataset.start;
    field.value = saved;
  }

  // Other tabs write to the same copy, so only this one's fields are touched.
  const hold = (arrived = []) => {
    const held = { ...read("localStorage", key), ...valuesOf([...unsent]) };
    for (const { name, value } of arrived) if (held[name] === value) delete held[name];
    keep("localStorage", key, Object.keys(held).length ? held : null);
  };
  form.addEventListener("input", ({ target }) => {
    if (fields.includes(target)) unsent.add(target);
    hold();
  });
  form.addEventListener("reset", () => fields.forEach((field) => unsent.add(field)));
  form.addEventListener("htmx:configRequest", ({ detail }) => {
    detail.formData.set("changed", [...unsent].map((field) => field.name).join(" "));
  });
  form.addEventListener("htmx:afterRequest", ({ detail: { successful, requestConfig: { formData } } }) => {
    if (!successful) return;
    const arrived = [...unsent].filter((field) => formData.get(field.name) === field.value);
    for (const field of arrived) unsent.delete(field);
    hold(arrived);
    for (const { dataset, value } of form.querySelectorAll("[data-assumed]")) {
      const field = form.elements[dataset.assumed];
      if (field && !unsent.has(field) && formData.get(field.name) !== value) field.value = value;
    }
    form.toggleAttribute("data-changed", fields.some(isChanged));
    keep("sessionStorage", key, valuesOf(fields));
  });

  const held = { ...read("localStorage", guestKey), ...read("localStorage", key) };
  for (const field of restore(fields.filter((each) => !unsent.has(each)), held)) unsent.add(field);
  keep("localStorage", guestKey, null);
  hold();
  // This page may have been drawn before the last one's save landed.
  const lastSaved = read("sessionStorage", key);
  keep("sessionStorage", key, null);
  return unsent.size > 0 || fields.some((field) => (lastSaved?.[field.name] ?? field.value) !== field.value);
}

for (const form of document.querySelectorAll("form[data-widget]")) {
  const fields = [...form.querySelectorAll("input:not([type=hidden]), select, textarea")];
  const adopt = "saved" in form.dataset ? adoptSheet : adoptCalculator;
  const recalculate = () => form.dispatchEvent(new Event("input"));
  const showChanged = () => form.toggleAttribute("data-changed", fields.some(isChanged));

  // On a slow link people type before this script and htmx are listening.
  let isBehind = adopt(form, fields, `widget:${form.dataset.widget}`);
  form.addEventListener("input", () => (isBehind = true), { once: true });
  addEventListener("load", () => isBehind && recalculate());

  showChanged();
  form.addEventListener("input", showChanged);
  form.addEventListener("reset", () => setTimeout(recalculate));
}
