// One layer of the map in bands of colour, and its legend.
import { $, html } from "./dom.js";
import { plain, roundStep } from "./format.js";

const SCALES = JSON.parse($("scales").textContent);

/** Round bands that cover the values. They span `leastSpan` at least, so that noise does not look like a cold spot. */
export function bandsFor(values, scale, leastSpan) {
  let [low, high] = [Math.min(...values), Math.max(...values)];
  const lack = Math.max(0, leastSpan - (high - low)) / 2;
  [low, high] = scale === "std" ? [0, Math.max(high, leastSpan)] : [low - lack, high + lack];
  const step = roundStep(high - low, 14);
  const first = Math.floor(low / step);
  const count = Math.floor(high / step) - first + 1;
  const stops = SCALES[scale].map((hex) => [1, 3, 5].map((at) => parseInt(hex.slice(at, at + 2), 16)));
  const colours = Array.from({ length: count }, (_, band) => {
    const at = ((band + 0.5) / count) * (stops.length - 1);
    const [from, to] = [stops[Math.floor(at)], stops[Math.ceil(at)]];
    return from.map((channel, index) => Math.round(channel + (at % 1) * (to[index] - channel)));
  });
  return { low: first * step, step, colours };
}

export function legend({ low, step, colours }, unit) {
  const every = colours.length <= 6 ? 1 : colours.length <= 12 ? 2 : 4;
  const decimals = Number.isInteger(step * every) ? 0 : Number.isInteger(10 * step * every) ? 1 : 2;
  const labelled = (band) => band > 0 && Math.round(low / step + band) % every === 0;
  const swatch = (colour, band) =>
    html("span", { style: { background: `rgb(${colour})` } }, labelled(band) && html("i", {}, plain(low + band * step, decimals), unit));
  return html("div", { class: "scale" }, colours.map(swatch));
}

/** The node at or before `at` and the share of the way to the next, or null outside the nodes. */
function between(nodes, at) {
  if (nodes.length === 1) return [0, 0];
  const position = ((at - nodes[0]) / (nodes.at(-1) - nodes[0])) * (nodes.length - 1);
  return position < 0 || position > nodes.length - 1 ? null : [Math.floor(position), position % 1];
}

/** `rows` holds values by y and x. Places where `hatched` holds are striped. */
export function paint(canvas, view, map, rows, bands, hatched) {
  const density = Math.min(devicePixelRatio, 2);
  const [width, height] = [view.width, view.height].map((size) => Math.round(size * density));
  Object.assign(canvas, { width, height });
  if (!rows) return;
  const image = new ImageData(width, height);
  for (let pixel = 0; pixel < width * height; pixel++) {
    const [left, top] = [pixel % width, Math.floor(pixel / width)];
    const [x, y] = view.toHouse((left + 0.5) / width, (top + 0.5) / height);
    const [column, row] = [between(map.x, x), between(map.y, y)];
    if (!column || !row) continue;
    const along = (line) => line[column[0]] + column[1] * ((line[column[0] + 1] ?? line[column[0]]) - line[column[0]]);
    const [near, far] = [rows[row[0]], rows[row[0] + 1] ?? rows[row[0]]];
    if (near[0] == null || far[0] == null) continue;
    const value = along(near) + row[1] * (along(far) - along(near));
    const band = Math.min(Math.max(Math.floor((value - bands.low) / bands.step), 0), bands.colours.length - 1);
    image.data.set(bands.colours[band], 4 * pixel);
    image.data[4 * pixel + 3] = hatched(value) && (left + top) % (9 * density) < 2 * density ? 70 : 255;
  }
  canvas.getContext("2d").putImageData(image, 0, 0);
}
