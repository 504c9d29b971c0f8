// Thresholds, where alerts go, and tokens.
import { $, callout, caption, html, item, list, show } from "./dom.js";
import { download } from "./files.js";
import { count, date, moment, shownDegrees, toCelsius, unit } from "./format.js";
import { change, get, sitePath, state } from "./state.js";

const ROLES = { view: "Views", send: "Sends readings", admin: "Does everything" };
const form = $("settings").elements;
let tokens = [];
let filled = {};

export async function loadTokens() {
  if (state.status.role === "admin") tokens = await get("/api/tokens");
}

export function drawSettings() {
  const { thresholds, house, timezone, training } = state.live;
  const level = (celsius) => +shownDegrees(celsius).toFixed(2);
  const values = { frost: level(thresholds.frost), heat: level(thresholds.heat), along: house.length, across: house.width, timezone };
  // Filled only when the service's values change, so that typing is not overwritten.
  if (JSON.stringify(values) !== JSON.stringify(filled)) {
    filled = values;
    for (const [name, value] of Object.entries(values)) form[name].value = value ?? "";
  }
  form.timezone.placeholder = `Such as ${Intl.DateTimeFormat().resolvedOptions().timeZone}`;
  $("settings").firstElementChild.disabled = state.status.role !== "admin";
  for (const label of document.querySelectorAll(".unit")) label.textContent = unit();
  show($("zones"), 0, () => Intl.supportedValuesOf("timeZone").map((zone) => html("option", { value: zone })));
  show($("training"), training, () => Object.entries(training).map(([part, verdict]) => caption(part === "files" ? verdict : `The ${part}’s model: ${verdict}`)));
  drawDeliveries(state.status);
  show($("tokens"), tokens, () => list(tokens.map(tokenLine)));
}

function drawDeliveries({ deliveries, heartbeat, mqtt }) {
  const line = ({ target, delivered, failing_since: failing, waiting }) =>
    failing ? item("bad", target, `Failing since ${moment(failing)}. ${count(waiting, "message")} waiting.`)
    : waiting ? item("warn", target, "Sending…")
    : delivered ? item("good", target, `Last delivered ${moment(delivered)}.`)
    : item("", target, "Nothing sent since the service started.");
  show($("deliveries"), [deliveries, heartbeat, mqtt], () => [
    !deliveries.length && callout("warn", "Nowhere yet. Add an address to ", html("code", {}, "notify"), " in service.toml, and restart the service. It names that file when it starts."),
    list([
      deliveries.map(line),
      item(heartbeat ? (heartbeat === "Reached." ? "good" : "warn") : "", "Heartbeat", heartbeat ?? "None is set, so a power cut would go unnoticed."),
      mqtt && item(mqtt === "Connected." ? "good" : "bad", "MQTT broker", mqtt),
    ]),
  ]);
}

function tokenLine({ id, role, name, created }) {
  const revoke = () => confirm(`Revoke “${name}”? Whatever uses it stops working.`) && change("DELETE", `/api/tokens/${id}`, undefined, "Revoked.");
  return item("", name, `${ROLES[role]} · made ${date(created)}`, html("button", { onclick: revoke }, "Revoke"));
}

$("settings").onsubmit = (event) => {
  event.preventDefault();
  const body = {};
  for (const [name, before] of Object.entries(filled)) {
    const { value, valueAsNumber } = form[name];
    if (value === String(before ?? "")) continue;
    const typed = name === "timezone" ? value : ["frost", "heat"].includes(name) ? +toCelsius(valueAsNumber).toFixed(4) : valueAsNumber;
    body[{ along: "length", across: "width" }[name] ?? name] = value === "" ? null : typed;
  }
  change("PATCH", sitePath("/settings"), body, "Saved.");
};

$("new-token").onsubmit = async (event) => {
  event.preventDefault();
  const { label, may } = event.target.elements;
  const answer = await change("POST", "/api/tokens", { role: may.value, name: label.value });
  if (!answer) return;
  const { token } = await answer.json();
  const secret = html("code", { class: "secret" }, may.value === "send" ? token : `${location.origin}/sign-in#token=${token}`);
  $("made-token").replaceChildren(callout("good", "Copy it now. It is not shown again.", html("br"), secret));
  event.target.reset();
};

addEventListener("hashchange", () => $("made-token").replaceChildren());
$("test-alert").onclick = () => change("POST", "/api/test-alert", undefined, "A test is on its way.");
$("backup").onclick = (event) => download(event.target, "/backup", "thermafield.db");
$("sign-out").onclick = async () => (await change("DELETE", "/sign-in")) && location.replace("/sign-in");
