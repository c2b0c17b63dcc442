/* global DIGITS, Drawing, Gestures, Handwriting, Labs, Solvers */

/** The Digits lab: a drawing, the image that the networks read, and the ten machines' scores. */
Labs.define("digits", (lab) => {
  const { fixed } = Drawing;
  const SIDE = 8;
  const FULL = 16; // a pixel that is all ink
  const REACH = 4; // the size of score at which a bar is cut off
  const UNIT = [0, 1, 1, 0]; // the limits of a picture, whose second axis points down
  const { examples } = DIGITS;
  const model = Solvers.unpackModel(DIGITS.model);

  /** @type {number[][][]} */
  let strokes = [];
  let example = 0;
  let showsExample = true;
  let penDown = false;
  /** @type {{image: number[], scores: number[], maps: number[][]} | null} */
  let reading = null;

  /** @param {number} chosen */
  function showExample(chosen) {
    example = chosen % examples.length;
    [strokes, showsExample] = [[], true];
  }

  function clear() {
    [strokes, showsExample] = [[], false];
  }

  lab.button(lab.bar, "Clear", clear);
  lab.button(lab.bar, "Next example", () => showExample(example + 1));
  const pad = lab.plot(
    lab.panels,
    "Draw here",
    "A pad to draw a digit on. Without a pointer, press Next example.",
    1,
  );
  const [input, maps] = [
    ["Input", "The digit as an image of 8 by 8 pixels."],
    ["Feature maps", "Where each filter of one network's first stage responds to the image."],
  ].map(([title, description]) => lab.plot(lab.panels, title, description, 1));
  const chart = lab.plot(lab.side, "Each machine's score", "");
  const story = Labs.add(lab.side, "p", "lab-story");
  story.ariaHidden = "true";
  const spoken = Labs.add(lab.side, "p", "lab-spoken");
  spoken.ariaLive = "polite";
  lab.hint.remove(); // its place is taken by the story

  Gestures.trace(pad.canvas, {
    start() {
      if (showsExample) clear();
      strokes.push([]);
      penDown = true;
    },
    move(at) {
      strokes.at(-1)?.push(pad.fromPixels(at));
      lab.refresh();
    },
    end() {
      penDown = false;
      lab.refresh();
    },
  });

  /** The digits, from the highest score down. @param {number[]} scores */
  const ranked = (scores) => [...scores.keys()].sort((a, b) => scores[b] - scores[a]);

  function verdict() {
    if (!reading) return "The pad is empty. Draw one digit, of any size.";
    const { scores } = reading;
    const [first, second] = ranked(scores);
    const [best, next] = [first, second].map((digit) => fixed(scores[digit], 2));
    const source = showsExample
      ? `Example ${example + 1} of ${examples.length}, a held-out ${examples[example].digit}. `
      : "";
    if (scores[first] <= 0) {
      return `${source}No machine's score is above 0. The nearest is ${first}, with ${best}.`;
    }
    const rival = scores[second] > 0 ? ` Machine ${second} also claims it, with ${next}.` : "";
    return `${source}Read as ${first}, with a score of ${best}.${rival}`;
  }

  /**
   * Shade a square of pixels from nothing to `top`.
   * @type {(plot: Plot, values: number[], top: number, fill: Colour, corner?: number[], size?: number) => void}
   */
  function shade(plot, values, top, fill, corner = [0, 0], size = 1) {
    const side = Math.sqrt(values.length);
    /** @type {(column: number, row: number) => number[]} */
    const node = (column, row) => [column, row].map((k, axis) => corner[axis] + (k * size) / side);
    values.forEach((value, k) => {
      const [column, row] = [k % side, Math.floor(k / side)];
      if (value)
        plot.box(node(column, row), node(column + 1, row + 1), { fill, opacity: value / top });
    });
  }

  function drawPad() {
    pad.clear(UNIT);
    // An example is faint, to show that it can be drawn over.
    if (reading && showsExample) shade(pad, reading.image, 2 * FULL, "muted", [0.1, 0.1], 0.8);
    const width = pad.width / 24;
    pad.context.lineCap = pad.context.lineJoin = "round";
    pad.lines(strokes, { stroke: "ink", width });
    for (const [start] of strokes) pad.mark(start, width / 2, { fill: "ink" });
  }

  /** The first network's maps, on one scale. @param {number[]} values */
  function drawMaps(values) {
    const count = values.length / (SIDE / 2) ** 2;
    const across = Math.ceil(Math.sqrt(count));
    const gap = 0.03;
    const size = (1 - gap) / across - gap;
    for (let f = 0; f < count; f++) {
      const corner = [f % across, Math.floor(f / across)].map((k) => gap + k * (size + gap));
      const map = values.filter((_, k) => k % count === f);
      maps.box(corner, [corner[0] + size, corner[1] + size], { fill: "rule", opacity: 0.4 });
      shade(maps, map, Math.max(...values), "accent", corner, size);
    }
  }

  /** @param {number[]} scores */
  function drawScores(scores) {
    const [left, right] = [-0.6, 9.6];
    const [winner] = ranked(scores);
    /** @param {number} y */
    const level = (y) => [left, right].map((x) => [x, y]);
    chart.clear([left, right, -REACH, REACH], [26, 2, 22, 6]);
    scores.forEach((score, digit) => {
      const end = [digit + 0.32, Solvers.clip(score, -REACH, REACH)];
      chart.box([digit - 0.32, 0], end, { fill: score > 0 ? "orange" : "blue" });
    });
    chart.lines([level(-1), level(1)], { stroke: "ink", dashed: true, opacity: 0.65 });
    chart.lines([level(0)], { stroke: "ink" });
    ["−1", "0", "+1"].forEach((name, k) => {
      chart.text(name, [left, k - 1], { offset: [-6, 0], align: 1 });
    });
    for (let digit = 0; digit < 10; digit++) {
      const foot = chart.toPixels([digit, -REACH]);
      chart.text(String(digit), [digit, -REACH], { offset: [0, 11], colour: "ink" });
      if (digit !== winner) continue;
      chart.context.beginPath();
      chart.context.arc(foot[0], foot[1] + 11, 9.5, 0, 2 * Math.PI);
      chart.ink({ stroke: "accent", width: 2, opacity: scores[digit] > 0 ? 1 : 0.35 });
    }
  }

  return {
    reset: () => showExample(3),

    update() {
      const drawn = strokes.length ? Handwriting.image(strokes) : null;
      const image = showsExample ? examples[example].image : drawn;
      reading = image && { image, ...Solvers.readImage(model, image) };
      return false;
    },

    draw() {
      drawPad();
      input.clear(UNIT);
      maps.clear(UNIT);
      if (reading) {
        shade(input, reading.image, FULL, "ink");
        drawMaps(reading.maps[0]);
      }
      const scores = reading?.scores ?? [];
      drawScores(scores);
      const listed = scores.map((score, digit) => `${digit} scores ${fixed(score, 1)}`).join(", ");
      chart.canvas.ariaLabel = `A bar for each digit's machine: ${listed || "none has a score"}.`;
      Labs.write(story, verdict());
      if (!penDown) Labs.write(spoken, verdict()); // once for each stroke, and not for each frame
    },

    state: () => ({ strokes, example: showsExample ? example : null, ...reading }),
  };
});
