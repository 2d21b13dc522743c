// A user's work on the live page.

import assert from "node:assert/strict";
import { join } from "node:path";
import { after, test } from "node:test";
import { folderWith, follow, inspect, launch, open, press, replaceInEditor, sees, up } from "./harness.js";

/** @typedef {import("./harness.js").Page} Page */

const browser = await launch();
after(() => browser.close());

/** @type {(page: Page, kind: string, ...changes: [string | RegExp, string][]) => Promise<void>} */
async function create(page, kind, ...changes) {
  await follow(page, "Create");
  await follow(page, kind);
  await sees(page, ".tabs [aria-current]", kind);
  for (const [from, to] of changes) await replaceInEditor(page, from, to);
  await press(page, "Create");
  await sees(page, "#notice", `Created ${kind}`);
}

/** @type {(page: Page, column: string) => Promise<string[]>} */
async function verdicts(page, column) {
  const place = await page
    .locator(`[id="by-${column}"]`)
    .evaluate((cell) => /** @type {HTMLTableCellElement} */ (cell).cellIndex);
  return (await page.locator(`#verdicts tbody tr > :nth-child(${place + 1})`).allTextContents()).map((text) =>
    text.trim(),
  );
}

test("a Pod that cannot fit says why, and is placed once Nodes are added", async (t) => {
  const { link } = await up(t, ["--nodes", "2"]);
  const [page, overview] = [await open(t, browser, link), await open(t, browser, link)];
  await create(page, "Pod", ["500m", "6"]);
  await sees(page, "#why", /2 nodes .* cpu/);
  await sees(page, "#verdicts .refusal", "Insufficient cpu");
  await sees(overview, "#pending", /1\s*Insufficient cpu\s*pod-1/);
  await inspect(page, "pending-pod");

  await create(overview, "Node", ["cpu: 4", "cpu: 16"]);
  await sees(page, "#why", "is on node-1");
  await sees(page, "#verdicts .chosen", "node-1");
  await follow(page, "Attempt 1");
  await sees(page, "#verdicts h2", "in attempt 1");
  assert.deepEqual(await verdicts(page, "node"), ["node-a-1", "node-b-1"]);

  // 500m of 4 cores and 512Mi of 16Gi leave 87% and 96% free.
  await create(page, "Pod");
  await sees(page, "#verdicts", "score × 1");
  assert.deepEqual(await verdicts(page, "score.NodeResourcesFit"), ["91 (91)", "91 (91)", "76 (76)"]);
  await page.locator('[id="by-node"] a').click();
  await sees(page, "#verdicts tbody tr:first-child", "node-1");
  await page.keyboard.press("Enter");
  await sees(page, "#verdicts tbody tr:first-child", "node-b-1");
  await page.reload();
  assert.deepEqual(await verdicts(page, "score.NodeResourcesFit"), ["91 (91)", "91 (91)", "76 (76)"]);
  await inspect(page, "placed-pod");
});

test("a new configuration changes a score, and a wrong one is refused at its line", async (t) => {
  const page = await open(t, browser, (await up(t, ["--nodes", "3"])).link);
  await create(page, "Pod");
  await sees(page, "#verdicts .chosen", "91 (91)");
  await follow(page, "Scheduler");
  await follow(page, "Change a weight");
  await sees(page, ".tabs [aria-current]", "Change a weight");
  await replaceInEditor(page, "NodeResourcesFit", "NodeResourceFit");
  await press(page, "Apply");
  await sees(page, ".problems", /Line 8 .*NodeResourceFit/);
  await replaceInEditor(page, "NodeResourceFit", "NodeResourcesFit");
  await page.keyboard.press("Control+Enter");
  await sees(page, "#notice", "started again");
  await create(page, "Pod");
  await sees(page, "#verdicts .chosen", "455 (91)");
});

test("an object is edited with the server's errors in place, scaled and deleted, and a Node failed", async (t) => {
  const page = await open(t, browser, (await up(t, ["--nodes", "1"])).link);
  await create(page, "Deployment");
  await follow(page, "Edit");
  const editor = page.getByRole("textbox", { name: "YAML" });
  const original = await editor.inputValue();
  for (const [from, to, complaint] of /** @type {const} */ ([
    ["replicas: 3", "replicas: -3", "must be greater than or equal to 0"],
    ["replicas: 3", "replicas: many", "cannot unmarshal string"],
    ["dnsPolicy:", "dnsPolice:", "unknown field"],
    ["replicas: 3", "replicas: 3: 4", "not allowed"],
  ])) {
    await editor.fill(original.replace(from, to));
    await press(page, "Save");
    await sees(page, ".lines li", new RegExp(`${to}.*✕ .*${complaint}`));
  }
  await inspect(page, "editor");
  await editor.fill(original.replace("replicas: 3", "replicas: 2"));
  await press(page, "Save");
  await sees(page, "#details", "2/2");

  await page.getByLabel("Replicas").fill("5");
  await press(page, "Scale");
  await sees(page, "#details", "5/5");
  await press(page, "Delete");
  await sees(page, "main", "No Deployments.");

  await follow(page, "Cluster");
  await follow(page, "node-a-1");
  await follow(page, "Edit");
  await replaceInEditor(page, /cpu: "4"/g, "cpu: 9");
  await press(page, "Save");
  await sees(page, ".tiles", "0 of 9");
  await press(page, "Fail");
  await sees(page, "main .badge", "Failed");
  await press(page, "Restore");
  await sees(page, "main p > .badge", "Ready");
});

test("every template and example is accepted as it stands", async (t) => {
  const page = await open(t, browser, (await up(t, [])).link);
  await follow(page, "Create");
  await sees(page, "h1", "Create");
  const kinds = await page.locator(".tabs a").allTextContents();
  assert.equal(kinds.length, 9);
  for (const kind of kinds) await create(page, kind);
  await follow(page, "Scheduler");
  await follow(page, "Pack the Nodes");
  await sees(page, ".tabs [aria-current]", "Pack the Nodes");
  await press(page, "Apply");
  await sees(page, "#notice", "started again");
  await sees(page, "textarea", "MostAllocated");
});

test("a snapshot brings back what a reset took", async (t) => {
  const page = await open(t, browser, (await up(t, [])).link);
  await create(page, "Node");
  await create(page, "Pod");
  await sees(page, "#why", "is on node-1");
  await follow(page, "Snapshot");
  const [download] = await Promise.all([page.waitForEvent("download"), follow(page, "Download a snapshot")]);
  const folder = folderWith(t, { "wrong.yaml": "pods: 3" });
  await download.saveAs(join(folder, "export.json"));
  await press(page, "Reset");
  await sees(page, "#notice", "as it was at the start");
  await follow(page, "Cluster");
  await sees(page, "#nodes", "There are no Nodes yet");

  await follow(page, "import a snapshot");
  for (const [file, message] of /** @type {const} */ ([
    ["wrong.yaml", "expected a list"],
    ["export.json", "1 Node, 1 Pod"],
  ])) {
    await page.getByLabel("Snapshot to import").setInputFiles(join(folder, file));
    await press(page, "Import");
    await sees(page, "#notice", message);
  }
  await follow(page, "Cluster");
  await sees(page, "#node-node-1", "pod-1");
});

test("the page recovers when the server restarts, and says so when another takes its port", async (t) => {
  const [folder, flags] = [folderWith(t), ["--nodes", "1", "--data-dir", "data"]];
  const first = await up(t, flags, folder);
  const [page, other] = [await open(t, browser, first.link), await open(t, browser, first.link)];
  await create(other, "Pod");
  await sees(page, "#nodes", "pod-1");
  await first.stop();
  await sees(page, "#connection", "does not answer");

  const second = await up(t, flags, folder);
  assert.equal(second.link, first.link);
  await create(other, "Pod");
  await sees(page, "#nodes", /pod-1.*pod-2/);
  assert.equal(await page.textContent("#connection"), "");
  await second.stop();
  await up(t, ["--page-port", new URL(first.link).port]);
  await sees(page, "#connection", "no longer holds");
});

test("a large cluster is a map that the keyboard can search, filter and open", async (t) => {
  const page = await open(t, browser, (await up(t, ["--nodes", "300"])).link);
  await inspect(page, "map");
  await page.locator(".node-map").first().focus();
  for (const key of ["ArrowRight", "ArrowRight", "ArrowDown"]) await page.keyboard.press(key);
  await sees(page, "#tip", "node-a-22");
  await page.keyboard.press("Enter");
  await sees(page, "h1", "node-a-22");
  await page.goBack();

  await page.getByLabel("Search").pressSequentially("-7", { delay: 30 });
  await sees(page, "#matches", "33 of 300 Nodes");
  await page.keyboard.press("Tab");
  await page.keyboard.press("b");
  await sees(page, "#matches", "11 of 300 Nodes");
  assert.equal(new URL(page.url()).search, "?q=-7&zone=b");
  await page.getByLabel("Search").fill("kubernetes.io/hostname in (node-b-5,node-c-5)");
  await sees(page, "#matches", "1 of 300 Nodes");

  await follow(page, "Nodes");
  await follow(page, "Next");
  await sees(page, ".pager", "51 to 100 of 300");
});
