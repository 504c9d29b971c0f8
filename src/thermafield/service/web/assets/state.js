// What the page knows, and its only way to the service.
import { toast } from "./dom.js";

export const state = { status: null, sites: [], site: null, tab: "now", live: null, map: null, day: null };

export const sitePath = (rest = "") => `/api/sites/${encodeURIComponent(state.site)}${rest}`;

export const redraw = () => dispatchEvent(new Event("redraw"));

export const refresh = () => dispatchEvent(new Event("refresh"));

export async function request(path, options = {}) {
  const answer = await fetch(path, options);
  if (answer.status === 401) location.reload();
  if (!answer.ok) throw new Error((await answer.json().catch(() => ({}))).detail ?? `The service answered ${answer.status}.`);
  return answer;
}

export const get = async (path) => (await request(path, { signal: AbortSignal.timeout(12_000) })).json();

export const send = (method, path, body) =>
  request(path, { method, headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) });

/** Makes a change, says how it went, and shows the result. */
export async function change(method, path, body, success) {
  try {
    const answer = await send(method, path, body);
    if (success) toast(success);
    return answer;
  } catch (error) {
    toast(error.message);
    return null;
  } finally {
    refresh();
  }
}
