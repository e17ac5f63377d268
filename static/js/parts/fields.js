// A form's answer as plain data, and back.

const NOT_THE_ANSWER = new Set(["csrfmiddlewaretoken", "question", "next", "draft", "base", "met"]);

const isTicked = (control) => control.matches("[type='radio'], [type='checkbox']");
const controlsOf = (form) =>
  [...form.elements].filter((each) => each.name && !NOT_THE_ANSWER.has(each.name) && !each.matches("button, :disabled"));

function collect(form, textsOf) {
  const values = {};
  for (const control of controlsOf(form)) (values[control.name] ??= []).push(...textsOf(control));
  return values;
}

export const valuesOf = (form) => collect(form, (control) => (isTicked(control) && !control.checked ? [] : [control.value]));

/** As the server drew it, whatever has been typed since. */
export const startOf = (form) => collect(form, (control) => {
  if (isTicked(control)) return control.defaultChecked ? [control.value] : [];
  if (!control.options) return [control.defaultValue];
  return [(control.querySelector("[selected]") ?? control.options[0])?.value ?? ""];
});

export const isSame = (one, other) => JSON.stringify(one) === JSON.stringify(other);

/** Fields that `values` leaves out stay as they are. */
export function fill(form, values) {
  for (const control of controlsOf(form)) {
    const texts = values[control.name];
    if (!texts || control.type === "hidden") continue;
    if (isTicked(control)) control.checked = texts.includes(control.value);
    else if (texts.length && control.value !== texts.at(-1)) control.value = texts.at(-1);
  }
  const list = form.querySelector("[data-ordering]");
  for (const id of (list && values.answer) ?? []) {
    const item = [...list.children].find((each) => each.querySelector("input").value === id);
    if (item) list.append(item);
  }
}

/** CRC-32, as `mark` in exercises/learning/drafts.py. Over plain HTTP a browser offers no digest. */
export function markOf(texts) {
  let crc = -1;
  for (const byte of new TextEncoder().encode(texts.join("\0"))) {
    crc ^= byte;
    for (let bit = 0; bit < 8; bit += 1) crc = (crc >>> 1) ^ (crc & 1 ? 0xedb88320 : 0);
  }
  return ~crc >>> 0;
}
