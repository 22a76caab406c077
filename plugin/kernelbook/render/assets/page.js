// Pages are complete without this script. It makes sliders move, and scrolling boxes focusable.
(() => {
  function wire(figure) {
    const inputs = [...figure.querySelectorAll(".kb-controls input")];
    let frames;

    function show() {
      frames ??= JSON.parse(figure.querySelector(":scope > script").textContent);
      let index = 0;
      for (const input of inputs) {
        index = index * (Number(input.max) + 1) + input.valueAsNumber;
        describe(input);
      }
      const frame = figure.querySelector(".kb-frame");
      frame.innerHTML = frames[index];
      allowKeyboardScrolling(frame);
    }

    inputs.forEach(describe);
    figure.addEventListener("input", show);
    figure.classList.add("kb-live");
  }

  function describe(input) {
    const [html, text] = JSON.parse(input.dataset.values)[input.valueAsNumber];
    input.nextElementSibling.innerHTML = html;
    input.setAttribute("aria-valuetext", text);
  }

  function allowKeyboardScrolling(root = document) {
    const scrollers = ".kb-scroll, .kb-printed, .kb-source code, .md-typeset__scrollwrap";
    const boxes = [...root.querySelectorAll(scrollers)];
    const overflowing = boxes.filter((box) => box.scrollWidth > box.clientWidth);
    for (const box of overflowing) box.tabIndex = 0;
  }

  function start() {
    document.querySelectorAll(".kb-sliders:not(.kb-live)").forEach(wire);
    document.fonts.ready.then(() => allowKeyboardScrolling());
  }

  // Material's instant navigation swaps pages without running scripts again.
  if (window.document$) window.document$.subscribe(start);
  else start();
  addEventListener("resize", () => allowKeyboardScrolling());
  addEventListener("toggle", (event) => allowKeyboardScrolling(event.target), true);
})();
