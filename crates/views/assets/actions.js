// Sends forms as JSON, and shows what came of them: in an editor, each of the server's complaints beside its line.

/** @typedef {{ message: string, line?: number }} Problem */
/** @typedef {{ message?: string, location?: string, problems?: Problem[] }} Outcome */

const LAST_MESSAGE = "towtank-message";

/** @type {(tag: string, text: string, className?: string) => HTMLElement} */
const make = (tag, textContent, className = "") =>
  Object.assign(document.createElement(tag), { textContent, className });

/** @type {(text: string, isBad?: boolean) => void} */
function announce(text, isBad = false) {
  const notice = document.getElementById("notice");
  notice?.replaceChildren(text);
  notice?.classList.toggle("bad", isBad);
}

/** @type {(editor: HTMLTextAreaElement, problems: Problem[]) => void} */
function drawLines(editor, problems) {
  const lines = editor.value.split("\n").map((text, index) => {
    const line = make("li", "");
    const own = problems.filter((problem) => problem.line === index + 1);
    if (own.length > 0) line.append(make("span", text, "ghost"), make("span", `✕ ${own[0]?.message}`, "complaint"));
    return line;
  });
  editor.rows = lines.length + 1;
  editor.form?.querySelector(".lines")?.replaceChildren(...lines);
}

/** @type {(editor: HTMLTextAreaElement, line: number) => void} */
function selectLine(editor, line) {
  const lines = editor.value.split("\n", line);
  const end = lines.join("\n").length;
  editor.setSelectionRange(end - (lines.at(-1)?.trimStart().length ?? 0), end);
  editor.focus({ preventScroll: true });
  editor.form?.querySelector(".lines")?.children[line - 1]?.scrollIntoView({ block: "center" });
}

/** @type {(form: HTMLFormElement, problems: Problem[]) => void} */
function showProblems(form, problems) {
  const editor = form.querySelector("textarea");
  if (!editor) return announce(problems.map((problem) => problem.message).join("\n"), true);
  drawLines(editor, problems);
  const items = problems.map(({ message, line }) => {
    const item = make("li", ` ${message}`);
    if (line === undefined) return item;
    const jump = Object.assign(make("button", `Line ${line}`), { type: "button" });
    jump.addEventListener("click", () => selectLine(editor, line));
    item.prepend(jump);
    return item;
  });
  form.querySelector(".problems ul")?.replaceChildren(...items);
  if (problems[0]?.line) selectLine(editor, problems[0].line);
}

/** @type {(form: HTMLFormElement) => Promise<Outcome>} */
async function send(form) {
  const fields = new FormData(form);
  const file = fields.get("file");
  const [type, body] = file ? ["yaml", file] : ["json", JSON.stringify(Object.fromEntries(fields))];
  try {
    const response = await fetch(form.action, {
      method: "POST",
      headers: { "Content-Type": `application/${type}` },
      body,
    });
    return await response.json();
  } catch {
    return { problems: [{ message: "The cluster does not answer." }] };
  }
}

document.addEventListener("submit", async (event) => {
  const form = event.target;
  if (!(form instanceof HTMLFormElement)) return;
  event.preventDefault();
  if (form.method !== "post" || form.ariaBusy || (form.dataset.confirm && !confirm(form.dataset.confirm))) return;
  form.ariaBusy = "true";
  announce("");
  const { message = "", location: next, problems } = await send(form);
  form.ariaBusy = null;
  if (problems) return showProblems(form, problems);
  if (next === undefined) {
    announce(message);
    document.dispatchEvent(new Event("towtank:acted"));
  } else {
    sessionStorage.setItem(LAST_MESSAGE, message);
    location.assign(next);
  }
});

document.addEventListener("input", ({ target }) => target instanceof HTMLTextAreaElement && drawLines(target, []));

document.addEventListener("keydown", ({ target, key, ctrlKey, metaKey }) => {
  if (target instanceof HTMLTextAreaElement && key === "Enter" && (ctrlKey || metaKey)) target.form?.requestSubmit();
});

for (const editor of document.querySelectorAll("textarea")) drawLines(editor, []);
announce(sessionStorage.getItem(LAST_MESSAGE) ?? "");
sessionStorage.removeItem(LAST_MESSAGE);
