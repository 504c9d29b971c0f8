// Painting one flat cut through the grid, and what the drawings share.
// Axes are numbered x 0, y 1, z 2; cells are ordered as (z, y, x).
"use strict";

const clamp = (value, low, high) => Math.min(high, Math.max(low, value));
const mix = ([start, end], share) => start + share * (end - start);
const shareOf = ([start, end], value) => (start === end ? 0.5 : (value - start) / (end - start));

const HATCH_PIXELS = 11;
const HATCH_VEIL = 0.3; // How far a hatch line or a contour moves a colour towards black, or white.
const CONTOUR_VEIL = 0.16;
const LIGHT_COLOUR = 480; // Red, green and blue together, above which lines are black.

class House {
  constructor(nodes, roof) {
    this.nodes = nodes;
    this.roof = roof;
    this.strides = [1, nodes[0].length, nodes[0].length * nodes[1].length];
    this.spans = nodes.map((axis) => [axis[0], axis.at(-1)]);
  }

  cell(indices) {
    return indices.reduce((sum, index, axis) => sum + index * this.strides[axis], 0);
  }

  nearest(axis, position) {
    const gaps = this.nodes[axis].map((node) => Math.abs(node - position));
    return gaps.indexOf(Math.min(...gaps));
  }

  roofAt(y) {
    return this.roof[Math.round(clamp(shareOf(this.spans[1], y), 0, 1) * (this.roof.length - 1))] + 1e-3;
  }

  // The value at a point, between the nodes around it.
  valueAt(cells, point) {
    const around = point.map((position, axis) => this.pixels(axis, [position, position], 1)[0]);
    const along = (axis, cell) => {
      if (axis < 0) return cells[cell];
      const { before, after, share } = around[axis];
      return mix([along(axis - 1, cell + before), along(axis - 1, cell + after)], share);
    };
    return along(2, 0);
  }

  // For each pixel along an axis: its position, the two nodes around it as offsets in cells, and its share of the way.
  pixels(axis, edges, count) {
    const nodes = this.nodes[axis];
    return Array.from({ length: count }, (_, pixel) => {
      const position = mix(edges, (pixel + 0.5) / count);
      const after = clamp(nodes.findIndex((node) => node >= position), 0, nodes.length - 1);
      const before = Math.max(0, after - 1);
      const share = shareOf([nodes[before], nodes[after]], position);
      return { position, share, before: before * this.strides[axis], after: after * this.strides[axis] };
    });
  }

  // `scene` has values and doubts for each cell, a shading, and the doubt above which a pixel is hatched.
  paint(canvas, view, cut, { values, doubts, shading, hatchedAbove }) {
    const { width, height } = canvas;
    const image = new ImageData(width, height);
    const columns = this.pixels(view.right, view.sides, width);
    const rows = this.pixels(view.up, view.ends, height);
    const first = cut * this.strides[view.through];
    const sample = (cells, row, column) => {
      const along = (start) => cells[start + column.before] * (1 - column.share) + cells[start + column.after] * column.share;
      return along(first + row.before) * (1 - row.share) + along(first + row.after) * row.share;
    };
    const period = Math.round((HATCH_PIXELS * width) / (canvas.clientWidth || width));
    const stepsAbove = new Int16Array(width);
    const point = [];
    point[view.through] = this.nodes[view.through][cut];
    rows.forEach((row, down) => {
      point[view.up] = row.position;
      columns.forEach((column, along) => {
        point[view.right] = column.position;
        const value = sample(values, row, column);
        if (Number.isNaN(value)) return;
        const step = clamp(Math.floor((value - shading.low) / shading.step + 0.01), 0, shading.colours.length - 1);
        const onContour = (down && stepsAbove[along] !== step) || (along && stepsAbove[along - 1] !== step);
        stepsAbove[along] = step;
        if (point[2] > this.roofAt(point[1])) return;
        const hatched = (down + along) % period < period / 10 && sample(doubts, row, column) > hatchedAbove;
        const colour = shading.colours[step];
        const at = 4 * (down * width + along);
        const grey = colour[0] + colour[1] + colour[2] > LIGHT_COLOUR ? 0 : 255;
        const veil = hatched ? HATCH_VEIL : onContour ? CONTOUR_VEIL : 0;
        for (let channel = 0; channel < 3; channel++) image.data[at + channel] = colour[channel] + veil * (grey - colour[channel]);
        image.data[at + 3] = 255;
      });
    });
    canvas.getContext("2d").putImageData(image, 0, 0);
  }
}

// Gives a canvas a pixel for each of the screen's, up to as many as can be painted in one beat of the slider.
function sizeCanvas(canvas, mostPixels = 360000) {
  const { clientWidth, clientHeight } = canvas;
  const density = Math.min(Math.max(devicePixelRatio, 1.5), Math.sqrt(mostPixels / (clientWidth * clientHeight)));
  canvas.width = Math.max(1, Math.round(clientWidth * density));
  canvas.height = Math.max(1, Math.round(clientHeight * density));
}

function onArrowKeys(element, move) {
  element.addEventListener("keydown", (event) => {
    const direction = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] }[event.key];
    if (!direction) return;
    event.preventDefault();
    move(...direction);
  });
}
