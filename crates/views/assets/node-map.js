// Finds the Node under the pointer, or under the arrow keys, on a map that has no element for each.

const PITCH = 12;

/** @type {{ map: SVGSVGElement, place: number, name: string } | undefined} */
let pointed;

/** @type {(event: Event) => SVGSVGElement | null} */
const mapOf = ({ target }) => (target instanceof Element ? target.closest("svg.node-map") : null);

/** @type {(text: string, x?: number, y?: number) => boolean} */
const tip = (text, x, y) => document.dispatchEvent(new CustomEvent("towtank:tip", { detail: { text, x, y } }));

function release() {
  if (!pointed) return;
  pointed.map.querySelector(".pointed")?.removeAttribute("x");
  pointed = undefined;
  tip("");
}

/** @type {(map: SVGSVGElement, place: number) => boolean} */
function pick(map, place) {
  const [name, percent, health] = map.dataset.nodes?.split("|")[place]?.split(",") ?? [];
  const frame = map.querySelector(".pointed");
  if (!name || !frame) return false;
  release();
  pointed = { map, place, name };
  const columns = Number(map.dataset.columns);
  frame.setAttribute("x", String((place % columns) * PITCH));
  frame.setAttribute("y", String(Math.floor(place / columns) * PITCH));
  const { right, top } = frame.getBoundingClientRect();
  tip(`${name}\n${percent}% requested\n${health}`, right, top);
  return true;
}

/** @type {(event: MouseEvent) => void} */
function pickUnderPointer(event) {
  const map = mapOf(event);
  if (!map) return release();
  const { left, top, width } = map.getBoundingClientRect();
  const columns = Number(map.dataset.columns);
  /** @type {(pixels: number) => number} */
  const squares = (pixels) => Math.floor((pixels * columns) / width);
  if (!pick(map, squares(event.clientY - top) * columns + squares(event.clientX - left))) release();
}

function open() {
  if (pointed) location.assign(`nodes/${encodeURIComponent(pointed.name)}`);
}

document.addEventListener("pointermove", pickUnderPointer);
document.addEventListener("focusout", release);
document.addEventListener("towtank:drawn", () => pointed && (pick(pointed.map, pointed.place) || release()));

document.addEventListener("click", (event) => {
  pickUnderPointer(event);
  open();
});

document.addEventListener("keydown", (event) => {
  const map = mapOf(event);
  if (!map || event.altKey) return;
  if (event.key === "Enter") return open();
  if (event.key === "Escape") return release();
  const columns = Number(map.dataset.columns);
  const stride = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -columns, ArrowDown: columns }[event.key];
  if (stride === undefined) return;
  event.preventDefault();
  pick(map, pointed?.map === map ? pointed.place + stride : 0);
});
