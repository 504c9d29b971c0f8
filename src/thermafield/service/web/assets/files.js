// Files out, and logger exports in.
import { $, callout, html, toast } from "./dom.js";
import { count } from "./format.js";
import { refresh, request, sitePath, state } from "./state.js";

export async function download(button, path, name) {
  button.disabled = true;
  toast("Preparing the file…");
  try {
    const href = URL.createObjectURL(await (await request(sitePath(path))).blob());
    html("a", { href, download: name }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  } catch (error) {
    toast(error.message);
  }
  button.disabled = false;
}

async function upload(files) {
  const imports = sitePath("/imports");
  location.hash = `${encodeURIComponent(state.site)}/sensors`;
  for (const file of files) {
    const line = callout("", `Reading ${file.name}…`);
    $("imports").prepend(line);
    try {
      const done = await (await request(`${imports}?name=${encodeURIComponent(file.name)}`, { method: "POST", body: file })).json();
      const sentences = [
        `${file.name}: ${count(done.stored, "new value")} from ${count(done.sensors.length, "sensor")}.`,
        done.repeated && `${done.repeated} were there already.`,
        done.refused && `${done.refused} were refused. ${done.reasons.join(" ")}`,
        done.left_out.length && `Left out: ${done.left_out.join(", ")}.`,
      ];
      Object.assign(line, { className: `callout ${done.refused ? "warn" : "good"}`, textContent: sentences.filter(Boolean).join(" ") });
    } catch (error) {
      Object.assign(line, { className: "callout bad", textContent: error.message });
    }
    line.scrollIntoView({ block: "center" });
    refresh();
  }
}

$("files").onchange = (event) => {
  upload([...event.target.files]);
  event.target.value = "";
};

addEventListener("dragover", (event) => event.preventDefault());
addEventListener("drop", (event) => {
  event.preventDefault();
  if (!event.dataTransfer.files.length) return;
  if (state.site && state.status.role === "admin") upload([...event.dataTransfer.files]);
  else toast(state.site ? "This token can only view." : "Open a house first, and drop the file there.");
});
