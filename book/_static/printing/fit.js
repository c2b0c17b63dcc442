// For the print edition: fits wide blocks to the paper, and lists what would still print badly.
(() => {
  const SMALLEST = 0.8; // a block may shrink to this share of its size
  const PAGE_HEIGHT = (246 / 25.4) * 96; // within the margins of print.css, in pixels

  /** @param {string} selector */
  const all = (selector) =>
    /** @type {HTMLElement[]} */ ([...document.querySelectorAll(`article :is(${selector})`)]);

  /** @param {HTMLElement} block */
  const room = (block) => /** @type {HTMLElement} */ (block.parentElement).clientWidth;

  /** @param {Element} block */
  function overhangs(block) {
    const page = document.body.getBoundingClientRect();
    const { left, right, width } = block.getBoundingClientRect();
    const end = right + block.scrollWidth - block.clientWidth;
    return width > 0 && (left < page.left - 2 || end > page.right + 2);
  }

  async function fitToPaper() {
    await MathJax.startup.promise;
    await document.fonts.ready;
    // These serve screen readers on the site, and would put each formula in the PDF twice.
    all("mjx-assistive-mml").forEach((copy) => copy.remove());

    for (const table of all("table").filter((table) => table.offsetWidth > room(table))) {
      table.style.zoom = `${Math.max(SMALLEST, (0.99 * room(table)) / table.offsetWidth)}`;
    }
    // A short block stays on one page. A long one may break, rather than leave a hole.
    const short = [
      ...all("table, blockquote").filter((e) => e.offsetHeight < PAGE_HEIGHT / 3),
      ...all("pre, .cell").filter((e) => e.offsetHeight < PAGE_HEIGHT / 6),
      // Chromium would break three lines into two and one, despite `widows`.
      ...all("p").filter((e) => e.offsetHeight < 3.5 * parseFloat(getComputedStyle(e).lineHeight)),
    ];
    short.forEach((block) => (block.style.breakInside = "avoid"));

    const faults = {
      "Wider than the page": all("h1, h2, h3, p, dt, pre, table, img, mjx-math").filter(overhangs),
      "Taller than the page": all(".book-plate, tr").filter((e) => e.offsetHeight > PAGE_HEIGHT),
      "Not typeset": all("mjx-merror, .math:not(:has(mjx-container))"),
      "Missing picture": all("img").filter((e) => e instanceof HTMLImageElement && !e.naturalWidth),
    };
    return Object.entries(faults).flatMap(([fault, blocks]) =>
      blocks.map((block) => {
        const text = block.textContent.trim().replace(/\s+/g, " ").slice(0, 60);
        return `${fault}: ${block.localName} at #${block.closest("[id]")?.id} ${text}`;
      }),
    );
  }

  Object.assign(window, { fitToPaper });
})();
