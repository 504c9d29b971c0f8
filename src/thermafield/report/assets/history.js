// The chart of one sensor's history, against the range of all.
"use strict";

(() => {
  const root = document.getElementById("history");
  const [plot, choice] = [root.querySelector(".plot"), root.querySelector("#sensor")];
  const history = embeddedData(root);
  const { data: [, upper, own, setAside], layout } = embeddedData(plot);
  plot.replaceChildren();
  const milliseconds = (seconds) => seconds.map((second) => 1000 * second);

  function show() {
    const series = unpacked(history.series);
    const x = milliseconds(history.seconds);
    const across = (pick) => Array.from(series[0], (_, time) => series.reduce(
      (best, values) => (Number.isNaN(best) || pick(values[time], best) ? values[time] : best), NaN,
    ));
    const [lows, highs] = [across((value, best) => value < best), across((value, best) => value > best)];
    const [floor, ceiling] = [Math.min(...lows.filter(Number.isFinite)), Math.max(...highs.filter(Number.isFinite))];
    const margin = Math.max(1, (ceiling - floor) / 12);
    // One outline for each stretch without a gap, since Plotly would fill straight across the gaps.
    const outline = { ...upper, x: [], y: [], fill: "toself" };
    for (let start = 0, end = 0; start < x.length; start = ++end) {
      while (Number.isFinite(lows[end])) end++;
      const times = x.slice(start, end);
      outline.x.push(...times, ...times.reverse(), null);
      outline.y.push(...lows.slice(start, end), ...highs.slice(start, end).reverse(), null);
    }

    const draw = () => {
      const flagged = history.flagged[choice.value];
      for (const button of root.querySelectorAll(".strips button")) button.classList.toggle("chosen", button.value === choice.value);
      drawPlot(plot, [
        outline,
        { ...own, x, y: series[choice.value], mode: x.length > 1 ? "lines" : "markers" },
        {
          ...setAside,
          x: milliseconds(flagged.seconds),
          // A fault code such as −9999 would flatten the rest, so it sits at the chart's edge.
          y: flagged.values.map((value) => Math.min(ceiling + margin, Math.max(floor - margin, value))),
          text: flagged.values.map((value, at) => `${value}: ${history.reasons[flagged.flags[at]]}`),
        },
      ], { ...layout, uirevision: "keeps the zoom" });
    };
    choice.addEventListener("change", draw);
    root.querySelector(".strips")?.addEventListener("click", (event) => {
      const button = event.target.closest("button") ?? event.target.previousElementSibling;
      if (button?.tagName !== "BUTTON") return;
      choice.value = button.value;
      draw();
      plot.scrollIntoView({ block: "nearest", behavior: "smooth" });
    });
    draw();
  }

  choice.value = history.first;
  root.querySelector("#thinned").hidden = !history.thinned;
  const showOnce = () => plot.layout || show();
  whenNear(plot, showOnce);
  addEventListener("beforeprint", showOnce);
})();
