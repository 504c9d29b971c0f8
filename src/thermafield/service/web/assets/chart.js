// Temperature over time. A trace is {name, style, times, values}, and with `upper` it is a band.
import { html, svg } from "./dom.js";
import { clock, date, degrees, moment, plain, roundStep, shownDegrees, unit } from "./format.js";

const HEIGHT = 230;
const MARGIN = { left: 34, right: 6, top: 10, bottom: 22 };

export const timesOf = (history) => history.lowest.map((_, index) => history.start + (index + 0.5) * history.step);

/** Runs of indexes that have values. A sensor that reports seldom leaves holes that are no outage. */
function runs(times, values) {
  const known = values.flatMap((value, index) => (value == null ? [] : [index]));
  const gaps = known.slice(1).map((index, at) => times[index] - times[known[at]]);
  const longest = 2.5 * ([...gaps].sort((a, b) => a - b)[gaps.length >> 1] ?? 0);
  const found = [];
  known.forEach((index, at) => (at && gaps[at - 1] <= longest ? found.at(-1).push(index) : found.push([index])));
  return found;
}

export function outline({ times, values, upper }, x, y) {
  const through = (run, heights) => run.map((index) => `${x(times[index]).toFixed(1)} ${y(heights[index]).toFixed(1)}`);
  const points = (run) => [...through(run, values), ...(upper ? through(run, upper).reverse() : [])];
  return runs(times, values).map((run) => `M${points(run).join("L")}${upper ? "Z" : "h0"}`).join("");
}

function timeTicks(start, end, width) {
  const hours = [1, 2, 3, 6, 12, 24, 48, 96, 168].find((each) => (end - start) / 3600 / each <= width / 58) ?? 336;
  const ticks = [];
  // Every zone is a whole number of quarter hours from UTC.
  for (let time = Math.ceil(start / 900) * 900; time <= end; time += 900) {
    const [hour, minute] = clock(time).split(":").map(Number);
    if (!minute && hour % Math.min(hours, 24) === 0) ticks.push([time, hour ? clock(time) : date(time)]);
  }
  return ticks.filter((_, index) => index % Math.ceil(hours / 24) === 0);
}

export function chart(traces, thresholds, width, label) {
  const all = traces.flatMap((trace) => [...trace.values, ...(trace.upper ?? [])]).filter((value) => value != null);
  const times = traces.flatMap((trace) => trace.times);
  const [start, end] = [Math.min(...times), Math.max(...times)];
  const limits = [["frost", thresholds.frost], ["heat", thresholds.heat]].filter(
    ([, limit]) => limit > Math.min(...all) - 8 && limit < Math.max(...all) + 4,
  );
  const shown = [...all, ...limits.map(([, limit]) => limit)].map(shownDegrees);
  const step = Math.max(1, roundStep(Math.max(...shown) - Math.min(...shown), 6));
  const [low, high] = [Math.floor((Math.min(...shown) - 0.3) / step) * step, Math.ceil((Math.max(...shown) + 0.3) / step) * step];
  const [right, bottom] = [width - MARGIN.right, HEIGHT - MARGIN.bottom];
  const x = (time) => MARGIN.left + ((time - start) / (end - start)) * (right - MARGIN.left);
  const level = (value) => bottom - ((value - low) / (high - low)) * (bottom - MARGIN.top);
  const y = (celsius) => level(shownDegrees(celsius));
  const across = (height, style) => svg("line", { class: style, x1: MARGIN.left, x2: right, y1: height, y2: height });

  const cursor = svg("line", { class: "cursor", y1: MARGIN.top, y2: bottom, visibility: "hidden" });
  const readout = html("p", { class: "readout" });

  function readAt(time) {
    const entry = (trace) => {
      const index = trace.times.findIndex((each) => Math.abs(each - time) <= (trace.times[1] - trace.times[0]) / 2);
      const values = [trace.values[index], trace.upper?.[index]].filter((value) => value != null);
      const text = values.length > 0 && html("b", {}, ` ${values.map(degrees).join(" to ")} ${unit()}`);
      return (time == null || text) && html("span", { class: trace.style }, html("i", { class: trace.upper ? "dot pale" : "dot" }), trace.name, text);
    };
    const entries = [time != null && html("span", {}, html("b", {}, moment(time))), ...traces.map(entry)];
    readout.replaceChildren(...entries.filter(Boolean));
    cursor.setAttribute("visibility", time == null ? "hidden" : "visible");
    for (const end of ["x1", "x2"]) cursor.setAttribute(end, x(time ?? start));
  }

  function follow(event) {
    const pixel = event.clientX - event.currentTarget.getBoundingClientRect().left;
    readAt(times.reduce((best, time) => (Math.abs(x(time) - pixel) < Math.abs(x(best) - pixel) ? time : best)));
  }

  readAt(null);
  const levels = Array.from({ length: (high - low) / step + 1 }, (_, index) => low + index * step);
  const ticks = timeTicks(start, end, width).filter(([time]) => x(time) < width - 16);
  const leave = (event) => event.pointerType === "mouse" && readAt(null);
  return [
    svg(
      "svg",
      { class: "chart", width, height: HEIGHT, role: "img", "aria-label": label, onpointermove: follow, onpointerdown: follow, onpointerleave: leave },
      levels.map((value) => [
        across(level(value), "grid"),
        svg("text", { x: MARGIN.left - 6, y: level(value) + 4, "text-anchor": "end" }, `${plain(value, 0)}°`),
      ]),
      ticks.map(([time, text]) => svg("text", { x: x(time), y: HEIGHT - 4, "text-anchor": "middle" }, text)),
      traces.map((trace) => svg("path", { class: `${trace.upper ? "band" : "line"} ${trace.style}`, d: outline(trace, x, y) })),
      limits.map(([name, limit]) => [across(y(limit), "limit"), svg("text", { class: "limit", x: MARGIN.left + 4, y: y(limit) - 5 }, name)]),
      cursor,
    ),
    readout,
  ];
}
