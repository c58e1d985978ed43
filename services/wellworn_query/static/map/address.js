// The page's address, which holds what is on screen. All of it is in the fragment, which no server is sent.

/** Fires "change" when the address changes without leaving the view. */
export const address = new EventTarget();

/** It never holds a token. */
export function linkTo(view, parameters = {}) {
  const query = new URLSearchParams(parameters).toString().replace(/%2C|%2F|%3A/g, decodeURIComponent);
  return query ? `#${view}?${query}` : `#${view}`;
}

const parts = () => location.hash.match(/^#?([^?]*)\??(.*)$/s);

export const viewName = () => parts()[1] || "explore";

export const parameters = () => new URLSearchParams(parts()[2]);

export const listIn = (given, name) => given.get(name)?.split(",").filter(Boolean) ?? [];

/** A copy with changes. An array repeats its parameter, and an empty value takes it out. */
export function changed(given, changes) {
  const copy = new URLSearchParams(given);
  for (const [name, value] of Object.entries(changes)) {
    copy.delete(name);
    for (const each of Array.isArray(value) ? value : [value].filter(Boolean)) copy.append(name, each);
  }
  return copy;
}

export const amend = (changes) => rewrite(changed(parameters(), changes));

export function rewrite(given) {
  history.replaceState(history.state, "", linkTo(viewName(), given));
  address.dispatchEvent(new Event("change"));
}

/** As a step that Back undoes. */
export function advance(given) {
  history.pushState({ user: history.state?.user }, "", location.hash);
  rewrite(given);
}

/** For what Back and a reload should find again, but a shared address should not give away. */
export const remember = (facts) => history.replaceState({ ...history.state, ...facts }, "");

/** Unlike a link, also starts afresh a view that is already showing. */
export function goTo(hash) {
  if (location.hash !== hash) return location.assign(hash);
  history.replaceState(null, "");
  dispatchEvent(new Event("hashchange"));
}
