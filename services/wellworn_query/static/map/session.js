// The instance's settings, and who is signed in. Fires "change" when that changes.

const TOKEN = "wellworn.token";

class Session extends EventTarget {
  settings = {};
  caller = null; // { role, name }
  token = sessionStorage.getItem(TOKEN) ?? localStorage.getItem(TOKEN);

  get isTraveller() {
    return Boolean(this.caller?.name);
  }

  get seesPlaces() {
    return Boolean(this.caller) || this.settings.public_aggregates;
  }

  get isRemembered() {
    return localStorage.getItem(TOKEN) !== null;
  }

  /** Unless remembered, the token goes when the tab is closed. */
  keep(token, remember) {
    sessionStorage.removeItem(TOKEN);
    localStorage.removeItem(TOKEN);
    if (token) (remember ? localStorage : sessionStorage).setItem(TOKEN, token);
    this.token = token;
  }

  begin(token, caller, remember) {
    this.keep(token, remember);
    this.caller = caller;
    this.dispatchEvent(new Event("change"));
  }

  end() {
    this.begin(null, null);
  }
}

export const session = new Session();
