// Buttons, fields and dialogs that the views share.

import { el, fill } from "./dom.js";
import { icon } from "./icons.js";
import { toast, toastFailure } from "./toast.js";

/** The router moves the focus here, so that a screen reader says where it has landed. */
export const heading = (title, lead) => [el("h2", { tabindex: -1, dir: "auto" }, title), lead && el("p.lead", {}, lead)];

export const field = (label, input) => el("label.field", {}, el("span", {}, label), input);

export const select = (options, chosen) =>
  el("select", {}, options.map(([value, label]) => el("option", { value, selected: value === chosen }, label)));

/** A button that is busy while `work` runs, and reports its failure. */
export function action(classes, attributes, work, ...content) {
  const onclick = () => whileBusy(button, work).catch(toastFailure);
  const button = el(`button.${classes}`, { type: "button", onclick, ...attributes }, content);
  return button;
}

export const iconAction = (symbol, label, work, attributes = {}) =>
  action("icon-button", { "aria-label": label, title: label, ...attributes }, work, icon(symbol));

/** A form whose failure shows beneath it. */
export function form(fields, label, submit, attributes = {}) {
  const button = el("button.button.primary", {}, label);
  const fault = el("p.fault", { role: "alert" });
  function onsubmit(event) {
    event.preventDefault();
    fill(fault);
    whileBusy(button, submit).catch((error) => fill(fault, error.message));
  }
  return el("form", { onsubmit, ...attributes }, fields, button, fault);
}

/** Not `disabled`, which would take the keyboard's focus away. */
async function whileBusy(button, work) {
  if (button.hasAttribute("aria-busy")) return;
  button.setAttribute("aria-busy", "true");
  try {
    await work();
  } finally {
    button.removeAttribute("aria-busy");
  }
}

/** One of a few, as radio buttons. `options` maps each value to its label. */
export function segments(name, options, chosen, choose) {
  const choice = ([value, label]) =>
    el("label", {}, el("input", { type: "radio", name, checked: value === chosen, onchange: () => choose(value) }), label);
  return el("div.segments", { role: "radiogroup", "aria-label": name }, Object.entries(options).map(choice));
}

/** A switch that flips back if `change` fails. */
export function toggle(label, detail, checked, change) {
  async function onchange({ target }) {
    const wanted = target.checked;
    try {
      await change(wanted);
    } catch (error) {
      target.checked = !wanted;
      toast(error.message);
    }
  }
  const input = el("input", { type: "checkbox", role: "switch", checked, onchange });
  return el("label.toggle", {}, el("span", {}, label, detail && el("small", {}, detail)), input);
}

/** One of several that may be on at once. */
export function chip(label, isOn, change) {
  function onclick({ currentTarget: button }) {
    button.ariaPressed = button.ariaPressed !== "true";
    change(button.ariaPressed === "true");
  }
  return el("button.choice", { type: "button", "aria-pressed": `${isOn}`, onclick }, label);
}

/** Another site is told neither of this instance nor of this tab. */
export const outward = (href) => ({ href, target: "_blank", rel: "noreferrer" });

/** The clipboard is there only over HTTPS; elsewhere one click selects the whole value. */
export function copyable(label, value) {
  const copy = () => navigator.clipboard.writeText(value).then(() => toast("Copied."));
  const button = navigator.clipboard && action("link", { "aria-label": `Copy ${label}` }, copy, "Copy");
  return el("div", {}, el("dt", {}, label), el("dd", {}, el("code", {}, `${value}`), button));
}

/** Resolves to whether it was closed with `verb`, which is optional. */
export function openDialog(title, content, verb) {
  const answer = (classes, value, label) =>
    el(`button.${classes}`, { type: "button", onclick: () => dialog.close(value) }, label);
  const answers = verb ? [answer("button", "", "Cancel"), answer("button.primary", "yes", verb)] : answer("button", "", "Close");
  const dialog = el("dialog", { "aria-label": title }, el("h2", {}, title), content, el("div.buttons", {}, answers));
  document.body.appendChild(dialog).showModal();
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => {
      dialog.remove();
      resolve(dialog.returnValue === "yes");
    });
  });
}

/** Resolves to whether the user agreed. The focus starts on Cancel. */
export const confirmed = (question, consequence, verb) => openDialog(question, el("p", {}, consequence), verb);
