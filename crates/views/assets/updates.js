// Keeps the view current. The server holds each request until something changes, and says how long to rest after it.

const RETRY_MILLISECONDS = 1000;

/** Aborted when the view is wanted at once. */
let round = new AbortController();
let [revision, pause] = readPace(document.querySelector("main"));

/** @type {(main: HTMLElement | null) => [string | undefined, number]} */
function readPace(main) {
  return [main?.dataset.revision, Number(main?.dataset.pause ?? 0)];
}

/** @type {(node: Node | null) => string} */
const idOf = (node) => (node instanceof Element ? node.id : "");

/**
 * Changes only what differs, so that the focus, a selection and what is being typed all stay.
 * @type {(shown: Node, wanted: Node) => void}
 */
function morph(shown, wanted) {
  if (shown.isEqualNode(wanted)) return;
  if (!(shown instanceof Element && wanted instanceof Element)) {
    shown.nodeValue = wanted.nodeValue;
    return;
  }
  if (shown.hasAttribute("data-kept")) return;
  for (const name of shown.getAttributeNames()) {
    if (!wanted.hasAttribute(name) && name !== "open" && name !== "style") shown.removeAttribute(name);
  }
  for (const { name, value } of wanted.attributes) {
    if (shown.getAttribute(name) !== value) shown.setAttribute(name, value);
  }
  morphChildren(shown, wanted);
}

/** @type {(shown: Element, wanted: Element) => void} */
function morphChildren(shown, wanted) {
  let next = shown.firstChild;
  for (const child of [...wanted.childNodes]) {
    let match = next;
    while (match && idOf(child) && idOf(match) !== idOf(child)) match = match.nextSibling;
    if (match?.nodeName !== child.nodeName || idOf(match) !== idOf(child)) {
      shown.insertBefore(child, next);
      continue;
    }
    while (next !== match && match.previousSibling) {
      if (match.previousSibling === next) next = match;
      match.previousSibling.remove();
    }
    morph(match, child);
    next = match.nextSibling;
  }
  while (next?.nextSibling) next.nextSibling.remove();
  next?.remove();
}

/** @type {(trouble: string) => void} */
function tell(trouble) {
  const banner = document.getElementById("connection");
  if (banner && banner.textContent !== trouble) banner.textContent = trouble;
}

/** @type {(milliseconds: number, signal: AbortSignal) => Promise<void>} */
function rest(milliseconds, signal) {
  return new Promise((resolve) => {
    setTimeout(resolve, milliseconds);
    signal.addEventListener("abort", () => resolve());
  });
}

/** @type {(signal: AbortSignal) => Promise<void>} */
async function update(signal) {
  const response = await fetch(location.href, { headers: { "Towtank-After": revision ?? "now" }, signal });
  if (response.status === 401) {
    tell("This link no longer holds, as another cluster has its port. Open the link that towtank up printed.");
    [revision, pause] = [undefined, RETRY_MILLISECONDS];
    return;
  }
  const wanted = new DOMParser().parseFromString(await response.text(), "text/html").querySelector("main");
  const shown = document.querySelector("main");
  if (!shown || !wanted) throw new Error(`the answer was ${response.status}`);
  [revision, pause] = readPace(wanted);
  morph(shown, wanted);
  tell("");
  document.dispatchEvent(new Event("towtank:drawn"));
}

function refresh() {
  [revision, pause] = [undefined, 0];
  round.abort();
}

/** @type {(url: URL | string) => void} */
function showInPlace(url) {
  history.replaceState(null, "", url);
  refresh();
}

// Filters and sorting keep the scroll position and the focus.
document.addEventListener("input", ({ target }) => {
  const form = target instanceof Element ? target.closest("form.filters") : null;
  if (!(form instanceof HTMLFormElement)) return;
  const url = new URL(location.pathname, location.origin);
  for (const [name, value] of new FormData(form)) if (value) url.searchParams.set(name, String(value));
  showInPlace(url);
});

document.addEventListener("click", (event) => {
  const link = event.target instanceof Element ? event.target.closest("a[data-in-place]") : null;
  if (!(link instanceof HTMLAnchorElement) || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  showInPlace(link.href);
});

document.addEventListener("towtank:acted", refresh);
document.addEventListener("visibilitychange", refresh);

async function follow() {
  for (;;) {
    round = new AbortController();
    const { signal } = round;
    // A hidden tab asks for nothing.
    await rest(document.hidden ? 3_600_000 : pause, signal);
    if (signal.aborted || document.hidden) continue;
    await update(signal).catch(() => {
      if (signal.aborted) return;
      tell("The cluster does not answer. This is its last known state, and the page keeps trying.");
      [revision, pause] = [undefined, RETRY_MILLISECONDS];
    });
  }
}

void follow();
