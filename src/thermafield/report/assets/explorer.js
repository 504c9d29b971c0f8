// The controls of "The house at any time", and what they show.
"use strict";

(() => {
  const root = document.getElementById("explorer");
  const find = (selector) => root.querySelector(selector);
  const data = embeddedData(root);
  const { unit } = data;
  const house = new House(data.nodes, data.roof);
  const [temperatureAt, stdAt] = [filmOf(data.temperature), filmOf(data.std)];
  const [means] = unpacked(data.means);
  const [slider, height, play] = ["#time", "#height", "#play"].map(find);
  const PLAY_BEAT = 140;
  const HATCHED_BEYOND = 0.9; // This share of the cells among the sensors is never hatched.

  const state = { frame: 0, cross: [0, 0, 0], mode: "difference", playing: null, waiting: false };
  const solid = find("#solid") && new Solid(find("#solid"), house, data.sensors, data.mirrored, () => change({}));
  const cuts = [...root.querySelectorAll(".cut")].map((figure, number) => setUpCut(figure, data.views[number]));

  function setUpCut(figure, view) {
    const floor = figure.querySelector(".floor");
    const add = (className) => floor.appendChild(Object.assign(document.createElement("i"), { className }));
    const put = (element, point) => {
      const shares = [shareOf(view.sides, point[view.right]), shareOf(view.ends, point[view.up])];
      Object.assign(element.style, { left: `${100 * shares[0]}%`, top: `${100 * shares[1]}%` });
      element.hidden = shares.some((share) => share < -0.01 || share > 1.01);
    };
    const dots = new Map(); // Sensors that lie behind one another share a dot.
    for (const [name, point] of data.sensors) {
      const key = `${point[view.right]} ${point[view.up]}`;
      if (!dots.has(key)) dots.set(key, { dot: add("dot"), depths: [] });
      const { dot, depths } = dots.get(key);
      dot.title += (depths.length ? ", " : "") + name;
      depths.push(point[view.through]);
      put(dot, point);
    }
    const moveCross = (right, up) => {
      const cross = [...state.cross];
      cross[view.right] = clamp(right, 0, data.nodes[view.right].length - 1);
      cross[view.up] = clamp(up, 0, data.nodes[view.up].length - 1);
      change({ cross });
    };
    floor.tabIndex = 0;
    floor.addEventListener("click", (event) => {
      const box = floor.getBoundingClientRect();
      moveCross(
        house.nearest(view.right, mix(view.sides, (event.clientX - box.left) / box.width)),
        house.nearest(view.up, mix(view.ends, (event.clientY - box.top) / box.height)),
      );
    });
    onArrowKeys(floor, (right, down) => moveCross(
      state.cross[view.right] + right * Math.sign(view.sides[1] - view.sides[0]),
      state.cross[view.up] + down * Math.sign(view.ends[1] - view.ends[0]),
    ));
    const [canvas, cross] = [floor.querySelector("canvas"), add("cross")];
    const numbers = add("numbers");

    // A lattice of values, as on a weather map, so that nobody has to match colours with the legend.
    const writeNumbers = (scene, point) => {
      const [columns, rows] = [Math.ceil(floor.clientWidth / 130), Math.ceil(floor.clientHeight / 85)];
      numbers.style.gridTemplateColumns = `repeat(${columns}, 1fr)`;
      numbers.replaceChildren(...Array.from({ length: columns * rows }, (_, cell) => {
        const at = [...point];
        at[view.right] = mix(view.sides, ((cell % columns) + 0.5) / columns);
        at[view.up] = mix(view.ends, (Math.floor(cell / columns) + 0.5) / rows);
        const value = at[2] > house.roofAt(at[1]) ? NaN : house.valueAt(scene.values, at);
        const sign = { difference: value >= 0.05 ? "+" : "", temperature: "", uncertainty: "±" }[state.mode];
        return Object.assign(document.createElement("span"), { textContent: Number.isNaN(value) ? "" : sign + numberText(value) });
      }));
    };

    return (scene, point) => {
      const [low, high] = house.spans[view.through];
      const depth = point[view.through];
      sizeCanvas(canvas);
      house.paint(canvas, view, state.cross[view.through], scene);
      put(cross, point);
      writeNumbers(scene, point);
      for (const { dot, depths } of dots.values()) {
        dot.classList.toggle("far", depths.every((own) => Math.abs(own - depth) > (high - low) / 14));
      }
      const where = view.through === 2 ? `at ${numberText(depth)} m height` : `at ${"xy"[view.through]} = ${numberText(depth)} m`;
      figure.querySelector("h4 span").textContent = high > low ? where : "";
    };
  }

  function hatchingLimit(doubts) {
    const [xs, ys, zs] = data.amongSensors;
    const among = [];
    for (let z = zs[0]; z <= zs[1]; z++) {
      for (let y = ys[0]; y <= ys[1]; y++) among.push(...doubts.subarray(house.cell([xs[0], y, z]), house.cell([xs[1], y, z]) + 1));
    }
    return Math.ceil(10 * Float32Array.from(among).sort()[Math.floor(HATCHED_BEYOND * (among.length - 1))] + 0.1) / 10;
  }

  function readout(point, level, doubt, mean) {
    if (Number.isNaN(mean)) return ["No sensor reported at this time."];
    const where = point.flatMap((value, axis) => (data.nodes[axis].length > 1 ? `${"xyz"[axis]} ${numberText(value)}` : []));
    const houseMean = `The house’s mean is ${numberText(mean)} ${unit.symbol}.`;
    if (point[2] > house.roofAt(point[1])) return [`The cross is above the roof. ${houseMean}`];
    const value = Object.assign(document.createElement("strong"), { textContent: `${numberText(level)} ${unit.symbol}` });
    return [value, ` ± ${numberText(doubt)} at the cross (${where.join(", ")} m). ${houseMean}`];
  }

  function draw() {
    state.waiting = false;
    const { frame, cross, mode } = state;
    const levels = temperatureAt(frame).map((celsius) => unit.zero + unit.factor * celsius);
    const doubts = stdAt(frame).map((std) => unit.z90 * unit.factor * std);
    const mean = unit.zero + unit.factor * means[frame];
    const values = { temperature: levels, difference: levels.map((level) => level - mean), uncertainty: doubts }[mode];
    const scene = { values, doubts, shading: data.shadings[mode], hatchedAbove: hatchingLimit(doubts) };
    const point = cross.map((index, axis) => data.nodes[axis][index]);
    const clock = clockText(data.seconds[frame], data.showsClock);

    find("#clock").textContent = clock;
    slider.setAttribute("aria-valuetext", clock);
    find("#readout").replaceChildren(...readout(point, levels[house.cell(cross)], doubts[house.cell(cross)], mean));
    find("#hatching").textContent = Number.isNaN(mean)
      ? ""
      : `Hatched places are far from any sensor, and could now be off by more than ${numberText(scene.hatchedAbove)} ${unit.symbol}.`;
    for (const legend of root.querySelectorAll("[data-legend]")) legend.hidden = legend.dataset.legend !== mode;
    for (const cut of cuts) cut(scene, point);
    solid?.draw(scene, cross[2]);
  }

  function change(changes) {
    Object.assign(state, changes);
    slider.value = state.frame;
    height.value = state.cross[2];
    if (!state.waiting) requestAnimationFrame(draw);
    state.waiting = true;
  }

  function goTo(moment) {
    const { frame, point } = data.moments[moment];
    change({ frame, cross: point.map((position, axis) => house.nearest(axis, position)) });
  }

  const step = (frames) => change({ frame: (state.frame + frames + means.length) % means.length });

  slider.addEventListener("input", () => change({ frame: slider.valueAsNumber }));
  height.addEventListener("change", () => change({ cross: [state.cross[0], state.cross[1], Number(height.value)] }));
  find(".choice").addEventListener("change", (event) => change({ mode: event.target.value }));
  for (const button of root.querySelectorAll("[data-step]")) button.addEventListener("click", () => step(Number(button.dataset.step)));
  for (const button of root.querySelectorAll("[data-moment]")) button.addEventListener("click", () => goTo(button.dataset.moment));
  play.addEventListener("click", () => {
    clearInterval(state.playing);
    state.playing = state.playing ? null : setInterval(step, PLAY_BEAT, 1);
    play.textContent = state.playing ? "Pause" : "Play";
  });
  addEventListener("resize", () => change({}));
  addEventListener("beforeprint", draw);
  goTo("coldest");
})();
