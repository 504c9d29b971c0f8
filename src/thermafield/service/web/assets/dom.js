// Text only ever enters the page as text nodes, so a sensor's name cannot become markup.

export const $ = (id) => document.getElementById(id);

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node[name] = value;
    else if (name === "style") Object.assign(node.style, value);
    else if (value !== false && value != null) node.setAttribute(name, value);
  }
  node.append(...present(children));
  return node;
}

const present = (children) => [children].flat(Infinity).filter(Boolean);

export const html = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const shown = new WeakMap();

/** Rebuilds a part of the page only when what it shows has changed, so that a tap or a selection is not lost. */
export function show(node, basis, build) {
  const key = JSON.stringify(basis);
  if (shown.get(node) === key) return;
  shown.set(node, key);
  node.replaceChildren(...present(build()));
}

export const caption = (...text) => html("p", { class: "caption" }, text);

export const callout = (tone, ...text) => html("p", { class: `callout ${tone}` }, text);

export const about = (title, note) => html("span", { class: "about" }, html("b", {}, title), html("small", {}, note));

export const item = (tone, title, note, ...more) =>
  html("div", { class: `item ${tone}` }, html("span", { class: "dot" }), about(title, note), more);

export const list = (items) => html("div", { class: "list" }, items);

export function segments(choices, chosen, choose) {
  const button = ([value, label]) =>
    html("button", { "aria-pressed": String(value === chosen), onclick: () => choose(value) }, label);
  return html("div", { class: "segments" }, choices.map(button));
}

let toastTimer;

export function toast(text) {
  Object.assign($("toast"), { textContent: text, hidden: false });
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => ($("toast").hidden = true), 2500 + 50 * text.length);
}
