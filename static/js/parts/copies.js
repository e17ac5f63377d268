// The browser's copies of drafts. Each page writes its own, so that no tab or person replaces another's.
// A copy is { owner, at, values, base }, with `revision` once the server has it. Version 1 has no base.

const PREFIX = "kargah.draft.";
const THIS_PAGE = Math.random().toString(36).slice(2);
// A saved copy only has to outlast a page that was drawn before the save and is still on its way.
const SAVED_FOR_MS = 10 * 60 * 1000;

const ownKey = (name) => `${PREFIX}${name}#${THIS_PAGE}`;

function everyCopy() {
  try {
    const keys = Object.keys(localStorage).filter((key) => key.startsWith(PREFIX));
    return keys.map(copyAt).filter((copy) => copy?.values);
  } catch {
    return [];
  }
}

export function copyAt(key) {
  try {
    const copy = JSON.parse(localStorage.getItem(key));
    return copy && { ...copy, key };
  } catch {
    return null;
  }
}

/** What other pages have left of this draft, oldest first. */
export function copiesOf(name) {
  const copies = everyCopy().filter(({ key }) => key.split("#")[0] === PREFIX + name && key !== ownKey(name));
  return copies.sort((one, other) => one.at - other.at);
}

/** False when storage is full or switched off. */
export function keepCopy(name, copy) {
  try {
    localStorage.setItem(ownKey(name), JSON.stringify({ ...copy, version: 2 }));
    return true;
  } catch {
    return false;
  }
}

export function dropCopy(key) {
  try {
    localStorage.removeItem(key);
  } catch {
    // A browser that refuses storage has kept none.
  }
}

export const dropOwnCopy = (name) => dropCopy(ownKey(name));

for (const { key, revision, at } of everyCopy()) if (revision && at < Date.now() - SAVED_FOR_MS) dropCopy(key);
