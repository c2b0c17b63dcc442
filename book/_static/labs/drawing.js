/* exported Drawing */

/** Canvases with axes, and the marks that the labs put on them, in the page's own colours. */
const Drawing = (() => {
  const TURN = 2 * Math.PI;

  /** @type {(label: number) => Colour} */
  const colourOf = (label) => (label > 0 ? "orange" : "blue");

  /** A number with a true minus sign and at most three significant digits. @param {number} value */
  const brief = (value) => String(Number(value.toPrecision(3))).replace("-", "−");

  /** @type {(value: number, digits: number) => string} */
  const fixed = (value, digits) =>
    (Number(value.toFixed(digits)) + 0).toFixed(digits).replace("-", "−");

  /**
   * About `count` round numbers between two limits.
   * @type {(low: number, high: number, count: number) => number[]}
   */
  function ticks(low, high, count) {
    const rough = (high - low) / count;
    const power = 10 ** Math.floor(Math.log10(rough));
    const step = power * ([1, 2, 5].find((factor) => factor * power >= rough) ?? 10);
    const first = Math.ceil(low / step);
    return Array.from(
      { length: Math.floor(high / step) - first + 1 },
      (_, k) => (first + k) * step,
    );
  }

  /**
   * The curves on which a grid of values crosses a level, by marching squares.
   * @type {(values: Float64Array, columns: number, level: number) => number[][][]}
   */
  function contours(values, columns, level) {
    // The edge from node k to the right is 2k, and the edge from it upwards is 2k + 1. Each
    // link keeps the higher values on one side, so links join head to tail.
    /** @type {Map<number, number>} */
    const links = new Map();
    for (let k = 0; k < values.length - columns; k++) {
      if (k % columns === columns - 1) continue;
      const above = values[k] > level;
      if (
        values[k + 1] > level === above &&
        values[k + columns] > level === above &&
        values[k + columns + 1] > level === above
      ) {
        continue;
      }
      const high = [k, k + 1, k + columns + 1, k + columns].map((node) => values[node] > level);
      const edges = [2 * k, 2 * k + 3, 2 * (k + columns), 2 * k + 1];
      for (let side = 0; side < 4; side++) {
        if (high[side] || !high[(side + 1) % 4]) continue;
        let exit = (side + 1) % 4;
        while (high[(exit + 1) % 4]) exit = (exit + 1) % 4;
        links.set(edges[side], edges[exit]);
      }
    }

    /** @param {number} edge */
    function crossing(edge) {
      const [k, upwards] = [edge >> 1, edge & 1];
      const share = (level - values[k]) / (values[k + (upwards ? columns : 1)] - values[k]);
      return [(k % columns) + share * (1 - upwards), Math.floor(k / columns) + share * upwards];
    }

    const ends = new Set(links.values());
    const open = [...links.keys()].filter((edge) => !ends.has(edge));
    const curves = [];
    for (let edge of [...open, ...links.keys()]) {
      if (!links.has(edge)) continue;
      const curve = [crossing(edge)];
      for (let next; (next = links.get(edge)) !== undefined; edge = next) {
        links.delete(edge);
        curve.push(crossing(next));
      }
      curves.push(curve);
    }
    return curves;
  }

  /** @param {HTMLCanvasElement} canvas */
  const contextOf = (canvas) => /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));

  /**
   * Give a canvas one pixel for each value.
   * @param {HTMLCanvasElement} canvas
   * @param {number} columns
   * @param {ArrayLike<number>} values
   * @param {(value: number) => number[]} rgba
   */
  function paint(canvas, columns, values, rgba) {
    const image = new ImageData(columns, values.length / columns);
    for (let k = 0; k < values.length; k++) {
      const colour = rgba(values[k]);
      for (let channel = 0; channel < 4; channel++) image.data[4 * k + channel] = colour[channel];
    }
    if (canvas.width !== image.width) canvas.width = image.width;
    if (canvas.height !== image.height) canvas.height = image.height;
    contextOf(canvas).putImageData(image, 0, 0);
  }

  /**
   * Blue for negative values and orange for positive ones, at full strength from ±1 on.
   * @type {(element: Element, strength: number) => (value: number) => number[]}
   */
  function twoTone(element, strength) {
    const style = getComputedStyle(element);
    const [blue, orange] = ["blue", "orange"].map((name) => {
      const hex = style.getPropertyValue(`--book-${name}`);
      return [1, 3, 5].map((at) => parseInt(hex.slice(at, at + 2), 16));
    });
    return (value) => {
      const colour = value > 0 ? orange : blue;
      colour[3] = 255 * strength * Math.min(Math.abs(value), 1);
      return colour;
    };
  }

  /** A canvas whose size the style sheet sets. Positions are in the data's units, sizes in pixels. */
  class Plot {
    /** @param {HTMLCanvasElement} canvas */
    constructor(canvas) {
      this.canvas = canvas;
      this.context = contextOf(canvas);
      /** The shading lies behind the canvas, one pixel to a node, and the browser stretches it. */
      this.backdrop = document.createElement("canvas");
      this.backdrop.ariaHidden = "true";
      const frame = document.createElement("div");
      frame.className = "lab-backdrop";
      frame.append(this.backdrop);
      canvas.before(frame);
      this.style = getComputedStyle(canvas);
      /** @type {Record<string, string>} */
      this.theme = {};
      this.limits = [0, 1, 0, 1];
      this.area = [0, 1, 1, 0]; // where those limits lie on the canvas
      this.width = 1;
      this.height = 1;
      this.radius = 4; // of a sample
    }

    /**
     * Start a new picture.
     * @param {number[]} limits Left, right, bottom and top.
     * @param {number[]} padding The space outside each of those.
     */
    clear(limits, padding = [0, 0, 0, 0]) {
      const { canvas, context } = this;
      const [width, height] = [canvas.clientWidth, canvas.clientHeight];
      const density = Math.min(devicePixelRatio, 2); // more would cost time and not be seen
      const size = [width, height].map((length) => Math.round(length * density));
      if (canvas.width !== size[0] || canvas.height !== size[1])
        [canvas.width, canvas.height] = size;
      context.reset();
      contextOf(this.backdrop).reset();
      context.scale(size[0] / width, size[1] / height);
      context.lineJoin = "bevel";
      Object.assign(this, { limits, width, height, theme: {} });
      this.area = [padding[0], width - padding[1], height - padding[2], padding[3]];
      this.radius = width < 250 ? 3 : 4.5;
    }

    /** One of the page's colours or fonts. @param {Colour | "sans" | "serif"} name */
    themed(name) {
      return (this.theme[name] ??= this.style.getPropertyValue(`--book-${name}`));
    }

    /** @param {number[]} x */
    toPixels(x) {
      const [left, right, bottom, top] = this.limits;
      const { area } = this;
      return [
        area[0] + ((x[0] - left) / (right - left)) * (area[1] - area[0]),
        area[2] + ((x[1] - bottom) / (top - bottom)) * (area[3] - area[2]),
      ];
    }

    /** The position of a pixel, kept a little inside the plot. @param {number[]} pixel */
    fromPixels(pixel) {
      return pixel.map((at, axis) => {
        const [low, high] = this.limits.slice(2 * axis);
        const [from, to] = this.area.slice(2 * axis);
        return low + (high - low) * Math.min(Math.max((at - from) / (to - from), 0.02), 0.98);
      });
    }

    /** Fill and stroke the current path. @param {Pen} pen */
    ink({ stroke, fill, width = 1, opacity = 1, dashed = false }) {
      const { context } = this;
      context.globalAlpha = opacity;
      if (fill) {
        context.fillStyle = this.themed(fill);
        context.fill();
      }
      if (stroke) {
        context.strokeStyle = this.themed(stroke);
        context.lineWidth = width;
        context.setLineDash(dashed ? [4, 5] : []);
        context.stroke();
      }
      context.globalAlpha = 1;
    }

    /** @type {(curves: number[][][], pen: Pen) => void} */
    lines(curves, pen) {
      const { context } = this;
      context.beginPath();
      for (const curve of curves) {
        curve.forEach((x, k) => {
          const [across, down] = this.toPixels(x);
          if (k) context.lineTo(across, down);
          else context.moveTo(across, down);
        });
      }
      this.ink(pen);
    }

    /** @type {(x: number[], radius: number, pen: Pen, square?: boolean) => void} */
    mark(x, radius, pen, square = false) {
      const [across, down] = this.toPixels(x);
      const half = 0.9 * radius;
      this.context.beginPath();
      if (square) this.context.rect(across - half, down - half, 2 * half, 2 * half);
      else this.context.arc(across, down, radius, 0, TURN);
      this.ink(pen);
    }

    /**
     * A rectangle between two corners, on whole pixels so that no seam parts it from the next.
     * @type {(from: number[], to: number[], pen: Pen) => void}
     */
    box(from, to, pen) {
      const sizes = [this.canvas.width / this.width, this.canvas.height / this.height];
      const [[left, top], [right, bottom]] = [from, to].map((x) =>
        this.toPixels(x).map((at, axis) => Math.round(at * sizes[axis]) / sizes[axis]),
      );
      this.context.beginPath();
      this.context.rect(left, top, right - left, bottom - top);
      this.ink(pen);
    }

    /** @type {(from: number[], to: number[], pen: Pen) => void} */
    arrow(from, to, pen) {
      const { context } = this;
      const [tail, tip] = [this.toPixels(from), this.toPixels(to)];
      const angle = Math.atan2(tip[1] - tail[1], tip[0] - tail[0]);
      const head = Math.min(this.radius + 2, Math.hypot(tip[0] - tail[0], tip[1] - tail[1]) / 2);
      this.lines([[from, to]], pen);
      context.beginPath();
      context.moveTo(tip[0], tip[1]);
      for (const side of [angle - 0.42, angle + 0.42]) {
        context.lineTo(tip[0] - head * Math.cos(side), tip[1] - head * Math.sin(side));
      }
      context.closePath();
      this.ink({ ...pen, fill: pen.stroke });
    }

    /**
     * Write near a position, without leaving the canvas. `$x_1$` is a symbol with a subscript.
     * @param {string} words
     * @param {number[]} x
     * @param {{offset?: number[], align?: number, colour?: Colour}} options
     *   The offset is rightwards and downwards. `align` is 0 to start there, and 1 to end there.
     */
    text(words, x, { offset = [0, 0], align = 0.5, colour = "muted" } = {}) {
      const { context } = this;
      const parts = words.split("$").flatMap((part, k) => {
        if (k % 2 === 0) return [{ part, font: `13px ${this.themed("sans")}`, drop: 0 }];
        return part.split("_").map((part, low) => {
          const slant = /\d/.test(part) ? "" : "italic";
          return {
            part,
            font: `${slant} ${low ? 12 : 16}px ${this.themed("serif")}`,
            drop: 3 * low,
          };
        });
      });
      const widths = parts.map(({ part, font }) => {
        context.font = font;
        return context.measureText(part).width;
      });
      const total = widths.reduce((sum, width) => sum + width);
      const at = this.toPixels(x);
      let across = Math.max(2, Math.min(at[0] + offset[0] - align * total, this.width - total - 2));
      const down = Math.max(12, Math.min(at[1] + offset[1] + 4.5, this.height - 4));
      context.setLineDash([]);
      context.lineWidth = 3;
      context.strokeStyle = this.themed("paper");
      context.fillStyle = this.themed(colour);
      parts.forEach(({ part, font, drop }, k) => {
        context.font = font;
        if (colour !== "muted") context.strokeText(part, across, down + drop);
        context.fillText(part, across, down + drop);
        across += widths[k];
      });
    }

    /** Names and ticks along the inside of a plane's edges. @param {string[]} names */
    axes(names) {
      const [left, right, bottom, top] = this.limits;
      const roomy = this.width >= 250;
      for (const x of roomy ? ticks(left, right, 6) : []) {
        const [across] = this.toPixels([x, bottom]);
        if (across < 24 || across > this.width - 32) continue;
        this.text(brief(x), [x, bottom], { offset: [0, -10] });
      }
      for (const y of roomy ? ticks(bottom, top, 5) : []) {
        const [, down] = this.toPixels([left, y]);
        if (down < 26 || down > this.height - 22) continue;
        this.text(brief(y), [left, y], { offset: [5, 0], align: 0 });
      }
      this.text(names[0], [right, bottom], { offset: [-6, -12], align: 1 });
      this.text(names[1], [left, top], { offset: [6, 10], align: 0 });
    }

    /** A chart's horizontal rules, each with its value or name. @param {[number, string?][]} levels */
    rules(levels) {
      const [left, right] = this.limits;
      for (const [y, name] of levels) {
        this.lines([[left, right].map((x) => [x, y])], { stroke: "rule" });
        this.text(name ?? brief(y), [left, y], { offset: [-6, 0], align: 1 });
      }
    }

    /**
     * The values of a function on a grid over the plot, and a way to trace their levels.
     * @param {(x: number[]) => number} g
     * @param {number} spacing
     */
    survey(g, spacing) {
      const [left, right, bottom, top] = this.limits;
      const columns = Math.ceil((this.area[1] - this.area[0]) / spacing) + 1;
      const rows = Math.ceil((this.area[2] - this.area[3]) / spacing) + 1;
      /** @param {number[]} node */
      const place = (node) => [
        left + (node[0] * (right - left)) / (columns - 1),
        top + (node[1] * (bottom - top)) / (rows - 1),
      ];
      const values = new Float64Array(rows * columns);
      for (let k = 0; k < values.length; k++) {
        values[k] = g(place([k % columns, Math.floor(k / columns)]));
      }
      /** @param {number} level */
      const trace = (level) => contours(values, columns, level).map((curve) => curve.map(place));
      return { values, columns, rows, trace };
    }

    /**
     * Shade the plane by a classifier's output, with its boundary solid and g = ±1 dashed.
     * @type {(g: (x: number[]) => number, spacing: number) => void}
     */
    decision(g, spacing) {
      const { values, columns, rows, trace } = this.survey(g, spacing);
      paint(this.backdrop, columns, values, twoTone(this.canvas, 0.17));
      this.backdrop.style.scale = `${columns / (columns - 1)} ${rows / (rows - 1)}`;
      // Between narrow bumps g can rest on ±1, where rounding would draw a maze.
      this.lines([...trace(-0.9999), ...trace(0.9999)], {
        stroke: "ink",
        dashed: true,
        opacity: 0.65,
      });
      this.lines(trace(0), { stroke: "ink", width: this.radius / 2.5 });
    }

    /**
     * Blue discs and orange squares. A support vector's ring grows with its coefficient.
     * @type {(X: number[][], y: number[], a?: number[]) => void}
     */
    samples(X, y, a = []) {
      const { radius } = this;
      const largest = Math.max(...a.map(Math.abs));
      X.forEach((x, i) => {
        if (!a[i]) return;
        const ring = radius * (1.5 + 0.7 * Math.sqrt(Math.abs(a[i]) / largest));
        this.mark(x, ring, { stroke: "ink", width: radius / 4.5, opacity: 0.7 });
      });
      X.forEach((x, i) => {
        this.mark(x, radius, { fill: colourOf(y[i]), stroke: "paper", width: 0.8 }, y[i] > 0);
      });
    }

    /** Single out a position, and say something about it. @type {(x: number[], words?: string) => void} */
    highlight(x, words) {
      this.mark(x, 2.4 * this.radius + 2, { stroke: "accent", width: 2.5 });
      if (words)
        this.text(words, x, { offset: [0, this.toPixels(x)[1] < 40 ? 26 : -26], colour: "ink" });
    }

    /**
     * A bar for each sample's multiplier, class by class, or for its coefficient in regression.
     * @param {Point[]} points
     * @param {number[]} a
     * @param {number} C
     * @param {Point | null} chosen
     */
    multipliers(points, a, C, chosen) {
      const signed = points.some(({ y }) => y === 0);
      const top = C < Infinity ? C : Number(Math.max(0, ...a.map(Math.abs)).toPrecision(2)) || 1;
      this.clear([-1, points.length, signed ? -top : 0, top], [C < Infinity ? 28 : 42, 2, 9, 9]);
      this.rules([[0], C < Infinity ? [top, "$C$"] : [top]]);
      if (signed) this.rules([[-top, "−$C$"]]);
      const order = points.map((_, i) => i);
      order.sort((i, j) => (signed ? points[i].x[0] - points[j].x[0] : points[i].y - points[j].y));
      const width = Math.min(8, (0.65 * this.width) / (points.length + 8));

      order.forEach((i, k) => {
        const height = signed ? (a[i] ?? 0) : Math.abs(a[i] ?? 0);
        const colour = colourOf(points[i].y);
        const [[across, foot], [, head]] = [0, height].map((y) => this.toPixels([k, y]));
        this.context.fillStyle = this.themed(colour);
        this.context.fillRect(
          across - width / 2,
          Math.min(foot, head) - 1,
          width,
          Math.abs(foot - head) + 2,
        );
        if (points[i] === chosen) this.mark([k, height], 6, { stroke: "accent", width: 2 });
      });
    }

    /**
     * Curves against the steps of a run, from 0 up to `top`.
     * @param {{values: number[], colour: Colour}[]} curves
     * @param {number} steps How many the axis has room for.
     * @param {number} top
     * @param {number} first The number of the first step.
     */
    history(curves, steps, top, first = 0) {
      const bottom = Math.max(-top, Math.min(0, ...curves.flatMap(({ values }) => values)));
      this.clear([0, steps, bottom, top], [32, 12, 22, 9]);
      this.rules(ticks(bottom, top, 3).map((y) => [y]));
      for (const x of ticks(0, steps, 4)) this.text(brief(x), [x, bottom], { offset: [0, 13] });
      this.context.beginPath();
      this.context.rect(0, 0, this.width, this.area[2] + 4);
      this.context.clip();
      for (const { values, colour } of curves) {
        const curve = values.map((value, k) => [first + k, value]);
        this.lines([curve], { stroke: colour, width: 2 });
        for (const x of curve.slice(-1)) this.mark(x, 3.5, { fill: colour });
      }
    }
  }

  return { Plot, paint, twoTone, brief, fixed };
})();
