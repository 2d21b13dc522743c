// Hovering and zooming. All the charts of a document show one stretch of time, and one cursor runs through them.

const STEPS = 240;
const NARROWEST = 1 / 16;
const MOST_MARKS = 6;
const LEAST_DRAG_PIXELS = 8;

/** The stretch in view, in shares of the whole axis. */
let view = { from: 0, width: 1 };
/** @type {number | undefined} */
let cursor;
/** @type {{ x: number, share: number } | undefined} */
let dragStart;

/** @type {(value: number, least: number, most: number) => number} */
const clamp = (value, least, most) => Math.min(Math.max(value, least), most);

/** @type {(event: Event, selector: string) => Element | null} */
const around = ({ target }, selector) => (target instanceof Element ? target.closest(selector) : null);

function draw() {
  for (const pan of document.querySelectorAll(".pan")) {
    pan.setAttribute("x", `${(-100 * view.from) / view.width}%`);
    pan.setAttribute("width", `${100 / view.width}%`);
  }
  if (view.width > 0.3) delete document.documentElement.dataset.depth;
  else document.documentElement.dataset.depth = view.width > 0.09 ? "near" : "close";
  for (const line of document.querySelectorAll("line.cursor")) {
    for (const end of ["x1", "x2"]) line.setAttribute(end, `${(100 * ((cursor ?? 0) + 0.5)) / STEPS}%`);
    if (line instanceof SVGElement) line.style.visibility = cursor === undefined ? "" : "visible";
  }
}

/** @type {(centre: number, width: number) => void} */
function look(centre, width) {
  width = clamp(width, NARROWEST, 1);
  view = { from: clamp(centre - width / 2, 0, 1 - width), width };
  draw();
}

/** @type {(action: string, centre?: number) => void} */
function zoom(action, centre = view.from + view.width / 2) {
  const shift = { earlier: -0.5, later: 0.5 }[action] ?? 0;
  look(centre + shift * view.width, view.width * ({ in: 0.5, out: 2 }[action] ?? 1));
}

/** @type {(plot: Element, step: number) => string} */
function readout(plot, step) {
  const moment = plot.closest(".timeline")?.getAttribute("data-moments")?.split("|")[step];
  const values = [...plot.querySelectorAll("[data-values]")].map((series) => {
    const upToStep = series.getAttribute("data-values")?.split("|", step + 1);
    return `${series.getAttribute("data-label")}: ${upToStep?.findLast((value) => value !== "")}`;
  });
  const marks = [...plot.querySelectorAll("[data-mark]")]
    .filter((mark) => Number(mark.getAttribute("data-from")) - 1 <= step)
    .filter((mark) => step <= Number(mark.getAttribute("data-until")) + 1)
    .map((mark) => mark.getAttribute("data-mark"));
  return [moment, ...values, ...marks.slice(-MOST_MARKS)].join("\n");
}

/** @type {(text: string, x?: number, y?: number) => void} */
function showTip(text, x = 0, y = 0) {
  const tip = document.getElementById("tip");
  if (!tip) return;
  tip.textContent = text;
  tip.style.left = "0";
  const { width, height } = tip.getBoundingClientRect();
  const left = x + 14 + width < document.documentElement.clientWidth ? x + 14 : x - 14 - width;
  tip.style.left = `${Math.max(left, 0)}px`;
  tip.style.top = `${clamp(y + 14, 0, innerHeight - height)}px`;
}

/** @type {(plot: Element, step: number) => void} */
function point(plot, step) {
  cursor = clamp(step, 0, STEPS - 1);
  const share = (cursor + 0.5) / STEPS;
  if (Math.abs(share - view.from - view.width / 2) > view.width / 2 + 1 / STEPS) look(share, view.width);
  const box = plot.getBoundingClientRect();
  showTip(readout(plot, cursor), box.left + ((share - view.from) / view.width) * box.width, box.top);
  draw();
}

function leave() {
  if (cursor === undefined) return;
  cursor = undefined;
  showTip("");
  draw();
}

/** @type {(plot: Element, event: PointerEvent) => number} */
function shareAt(plot, { clientX }) {
  const box = plot.getBoundingClientRect();
  return view.from + view.width * clamp((clientX - box.left) / box.width, 0, 1);
}

/** The report shows the variants that are ticked. */
function showChosenVariants() {
  for (const box of document.querySelectorAll("input[data-shows]")) {
    for (const part of document.querySelectorAll(`[data-variant="${box.getAttribute("data-shows")}"]`)) {
      part.toggleAttribute("hidden", !box.matches(":checked"));
    }
  }
}

document.addEventListener("pointermove", (event) => {
  const plot = around(event, ".plot");
  if (plot) point(plot, Math.floor(shareAt(plot, event) * STEPS));
  else leave();
});

document.addEventListener("pointerdown", (event) => {
  const plot = around(event, ".plot");
  plot?.setPointerCapture(event.pointerId);
  dragStart = plot ? { x: event.clientX, share: shareAt(plot, event) } : undefined;
});

document.addEventListener("pointerup", (event) => {
  const plot = around(event, ".plot");
  if (!plot || !dragStart || Math.abs(event.clientX - dragStart.x) < LEAST_DRAG_PIXELS) return;
  const end = shareAt(plot, event);
  look((dragStart.share + end) / 2, Math.abs(end - dragStart.share));
});

document.addEventListener("dblclick", (event) => around(event, ".plot") && look(0.5, 1));

document.addEventListener("click", (event) => {
  const action = around(event, "[data-zoom]")?.getAttribute("data-zoom");
  if (action) zoom(action);
});

document.addEventListener("keydown", (event) => {
  const plot = around(event, ".plot");
  if (!plot || event.ctrlKey || event.metaKey || event.altKey) return;
  const from = cursor ?? Math.floor(view.from * STEPS);
  const stride = event.shiftKey ? 10 : 1;
  const step = { ArrowLeft: from - stride, ArrowRight: from + stride, Home: 0, End: STEPS }[event.key];
  const action = { "+": "in", "-": "out" }[event.key];
  if (event.key === "Escape") leave();
  if (step === undefined && !action) return;
  event.preventDefault();
  if (action) zoom(action, from / STEPS);
  point(plot, step ?? from);
});

document.addEventListener("focusout", leave);
document.addEventListener("change", showChosenVariants);
document.addEventListener("towtank:drawn", draw);
document.addEventListener("towtank:tip", ({ detail }) => showTip(detail.text, detail.x, detail.y));
showChosenVariants();
