/* global Solvers */
/* exported Handwriting */

/**
 * Strokes, prepared as scikit-learn's digits were. Each of those stands upright, fills the height
 * of a bitmap of 32 x 32, is about two thirds as wide, and has much the same amount of ink.
 */
const Handwriting = (() => {
  const { clip, sum } = Solvers;
  const SIDE = 32;
  const BLOCK = 4;
  const WIDTH = 21;
  const INK = 310; // pixels, as in the median digit
  const STRETCH = 1.5; // the most that a narrow drawing is widened, so that a 1 stays a bar
  const THIN = 2.8; // the least radius of the pen
  const THICK = 5; // and the greatest
  const SLANT = 0.7; // the most that is taken out, so that a dash is not stood on end

  /**
   * Shear the strokes until the least-squares line through their ink is vertical.
   * @type {(strokes: number[][][]) => number[][][]}
   */
  function upright(strokes) {
    const pieces = strokes.flatMap((stroke) =>
      stroke.slice(1).map(([u, v], k) => {
        const [x, y] = stroke[k];
        return { x: (x + u) / 2, y: (y + v) / 2, dx: u - x, dy: v - y };
      }),
    );
    /** @type {(value: (piece: (typeof pieces)[0]) => number) => number} */
    const integral = (value) => sum(pieces.map((p) => value(p) * Math.hypot(p.dx, p.dy)));
    const middle = integral((p) => p.y) / integral(() => 1);
    const covariance = integral((p) => p.x * (p.y - middle) + (p.dx * p.dy) / 12);
    const variance = integral((p) => (p.y - middle) ** 2 + p.dy ** 2 / 12);
    const slant = clip(covariance / variance || 0, -SLANT, SLANT);
    return strokes.map((stroke) => stroke.map(([x, y]) => [x - slant * y, y]));
  }

  /**
   * Centre the strokes in the bitmap, and scale them to leave room for a pen of this radius.
   * @type {(strokes: number[][][], radius: number) => number[][][]}
   */
  function fit(strokes, radius) {
    const points = strokes.flat();
    const [[left, right], [top, bottom]] = [0, 1].map((axis) => [
      points.reduce((least, x) => Math.min(least, x[axis]), Infinity),
      points.reduce((most, x) => Math.max(most, x[axis]), -Infinity),
    ]);
    const [width, height] = [right - left, bottom - top];
    const down = (SIDE - 2 * radius) / (Math.max(height, width / 2) || 1); // a dash stays flat
    const across = Math.min(STRETCH * down, (WIDTH - 2 * radius) / width);
    return strokes.map((stroke) =>
      stroke.map(([x, y]) => [
        SIDE / 2 + across * (x - (left + right) / 2),
        SIDE / 2 + down * (y - (top + bottom) / 2),
      ]),
    );
  }

  /** How far each pixel is from the strokes, up to `THICK`. @param {number[][][]} strokes */
  function distances(strokes) {
    const squares = new Float64Array(SIDE * SIDE).fill(Infinity);
    /** @type {(a: number, b: number) => number[]} */
    const near = (a, b) => [
      Math.max(Math.floor(Math.min(a, b) - THICK), 0),
      Math.min(Math.max(a, b) + THICK, SIDE),
    ];
    for (const stroke of strokes) {
      stroke.forEach(([x, y], k) => {
        const [u, v] = stroke[k - 1] ?? [x, y];
        const [dx, dy] = [u - x, v - y];
        const [[left, right], [top, bottom]] = [near(x, u), near(y, v)];
        for (let row = top; row < bottom; row++) {
          for (let column = left; column < right; column++) {
            const p = column + 0.5 - x;
            const q = row + 0.5 - y;
            const along = clip((p * dx + q * dy) / (dx * dx + dy * dy) || 0, 0, 1);
            const square = (p - along * dx) ** 2 + (q - along * dy) ** 2;
            squares[row * SIDE + column] = Math.min(squares[row * SIDE + column], square);
          }
        }
      });
    }
    return squares.map(Math.sqrt);
  }

  /**
   * The 8 x 8 image of some strokes: the number of inked pixels in each block of the bitmap.
   * @param {number[][][]} drawn Each is a list of positions, rightwards and downwards.
   */
  function image(drawn) {
    const strokes = upright(drawn);
    /** @type {number[]} */
    const counts = Array((SIDE / BLOCK) ** 2).fill(0);
    // The pen's radius and the room that it needs depend on each other, and soon settle.
    let radius = THIN;
    for (let round = 0; round < 3; round++) {
      radius = clip(distances(fit(strokes, radius)).sort()[INK], THIN, THICK);
    }
    distances(fit(strokes, radius)).forEach((distance, k) => {
      const [row, column] = [k / SIDE, k % SIDE].map((at) => Math.floor(at / BLOCK));
      if (distance <= radius) counts[(row * SIDE) / BLOCK + column]++;
    });
    return counts;
  }

  return { image };
})();
