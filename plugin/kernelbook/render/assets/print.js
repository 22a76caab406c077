// Runs in the browser that prints a book.
const book = {
  // Paper does not scroll, so whatever is too wide is made smaller.
  async fit() {
    await document.fonts.ready;
    for (const box of document.querySelectorAll(".kb-scroll, table:not(.kb-scroll *)")) {
      const room = box.matches("table") ? box.parentElement.clientWidth : box.clientWidth;
      const parts = box.matches("table") ? [box] : [...box.children];
      // Text does not shrink in exact proportion, so measure again.
      for (let zoom = 1, tries = 0; tries < 5; tries++) {
        const width = box.matches("table") ? box.getBoundingClientRect().width : box.scrollWidth;
        if (width <= room + 1) break;
        zoom *= (0.98 * room) / width;
        for (const part of parts) part.style.zoom = zoom;
      }
    }
  },

  number(pages) {
    for (const link of document.querySelectorAll(".kb-contents a, a.kb-far")) {
      const page = pages[link.hash.slice(1)] ?? "00";
      link.dataset.page = link.matches(".kb-far") ? document.body.dataset.pageReference.replace("#", page) : page;
    }
  },

  // With no font for them, any two characters come out as the same box.
  canDrawJapanese() {
    const [first, second] = [..."あ漢"].map((character) => {
      const canvas = document.createElement("canvas");
      canvas.getContext("2d").fillText(character, 10, 20);
      return canvas.toDataURL();
    });
    return first !== second;
  },
};
