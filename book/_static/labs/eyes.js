/* global DECODERS, Drawing, Gestures, Labs, Solvers */

/** The Eyes lab: one code of ten numbers, decoded by PCA and by the NSVM's machines. */
Labs.define("eyes", (lab) => {
  const { fixed, paint } = Drawing;
  const SIDE = 20;
  const [DARK, LIGHT] = [30, 220]; // the grey levels that the chapter draws as black and white
  const CONTRAST = 25; // the difference in grey levels that gets the full colour
  const REACH = 4;
  const { eyes, codes, pca } = DECODERS;
  const nsvm = { ...DECODERS.nsvm, A: Solvers.unpack(DECODERS.nsvm.A) };

  let eye = 0;
  let code = [...codes[eye]];
  let pictures = { flat: eyes[eye], curved: eyes[eye] };
  const moved = () => code.some((value, r) => value !== codes[eye][r]);

  /** @param {number} level */
  function grey(level) {
    const shade = (255 * (level - DARK)) / (LIGHT - DARK);
    return [shade, shade, shade, 255];
  }

  /** @param {number} chosen */
  function choose(chosen) {
    eye = chosen;
    code = [...codes[eye]];
  }

  const names = Object.fromEntries(eyes.map((_, k) => [k, ""]));
  lab
    .choice(
      lab.bar,
      "Test eye",
      names,
      () => String(eye),
      (k) => choose(Number(k)),
    )
    .forEach((label, k) => {
      paint(Labs.add(label, "canvas"), SIDE, eyes[k], grey);
      label.children[0].ariaLabel = `Test eye ${k + 1}`;
    });
  const [original, flat, curved, difference] = [
    ["Test eye", "An eye that neither decoder was trained on."],
    ["PCA", "The code, as PCA decodes it."],
    ["NSVM", "The code, as the NSVM decodes it."],
    ["Difference", "Where the NSVM's picture is lighter or darker than PCA's."],
  ].map(([title, description]) => lab.canvas(lab.panels, title, description, 1));
  const report = lab.readouts(lab.tools, {
    flat: "PCA's RMSE",
    curved: "NSVM's RMSE",
  });
  const back = lab.button(lab.tools, "Restore the code", () => choose(eye));
  lab.hint.textContent =
    "Errors are in grey levels. Orange shows where the NSVM is lighter than PCA, and blue darker.";

  const map = lab.plot(
    lab.side,
    "The code, among the training eyes",
    "The first two numbers of the code. The arrow keys move them.",
    1.55,
  );
  /** @param {number[]} at */
  function moveTo(at) {
    code.splice(0, 2, ...map.fromPixels(at));
    lab.refresh();
  }
  Gestures.watch(map.canvas, { press: moveTo, drag: moveTo });
  Gestures.listen(map.canvas, (_, arrow) => {
    if (arrow) moveTo(map.toPixels(code).map((at, axis) => at + arrow[axis]));
    return arrow !== undefined;
  });
  const controls = Labs.add(lab.side, "div", "lab-controls");
  code.forEach((_, r) => {
    const values = Labs.range(-REACH, REACH, 0.1);
    lab.slider(
      controls,
      `$f_${r + 1}$`,
      values,
      () => code[r],
      (value) => (code[r] = value),
      (value) => fixed(value, 1),
    );
  });

  /** @param {number[]} picture */
  const error = (picture) =>
    fixed(
      Math.sqrt(
        Solvers.sum(picture.map((level, c) => (level - eyes[eye][c]) ** 2)) / picture.length,
      ),
      1,
    );

  return {
    reset: () => choose(2),

    update() {
      pictures = {
        flat: Solvers.decodeLinear(pca, code),
        curved: Solvers.decodeRadial(nsvm, code),
      };
      return false;
    },

    draw() {
      paint(original, SIDE, eyes[eye], grey);
      paint(flat, SIDE, pictures.flat, grey);
      paint(curved, SIDE, pictures.curved, grey);
      const bends = pictures.curved.map((level, c) => (level - pictures.flat[c]) / CONTRAST);
      paint(difference, SIDE, bends, Drawing.twoTone(difference, 1));
      report({ flat: error(pictures.flat), curved: error(pictures.curved) });
      back.ariaDisabled = String(!moved());

      map.clear([-REACH, REACH, -REACH, REACH]);
      for (const f of nsvm.support) map.mark(f, 1.6, { fill: "muted", opacity: 0.45 });
      map.axes(["$f_1$", "$f_2$"]);
      map.lines([[codes[eye], code]], { stroke: "ink", dashed: true });
      map.mark(codes[eye], 3.5, { fill: "ink" });
      map.mark(code, 9, { fill: "accent", stroke: "paper", width: 2 });
    },

    state: () => ({ eye, code, ...pictures }),
  };
});
