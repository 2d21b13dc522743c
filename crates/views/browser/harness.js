// Starts towtank and Chromium for the tests. Every test gets a cluster of its own, and ends it.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath, pathToFileURL } from "node:url";
import axe from "axe-core";
import { chromium } from "playwright-core";

/** @typedef {import("playwright-core").Page} Page */
/** @typedef {import("playwright-core").Browser} Browser */
/** @typedef {{ after(cleanUp: () => unknown): void }} Test */

export const ROOT = fileURLToPath(new URL("../../..", import.meta.url));
const BINARY = process.env.TOWTANK_BINARY ?? resolve(ROOT, process.env.CARGO_TARGET_DIR ?? "target", "debug/towtank");
const PATIENCE_MILLISECONDS = 60_000;

/** @type {() => Promise<Browser>} */
export function launch() {
  const folders = (process.env.PATH ?? "").split(delimiter);
  const candidates = folders.flatMap((folder) => ["chromium", "chromium-browser"].map((name) => join(folder, name)));
  const executablePath = process.env.TOWTANK_CHROMIUM ?? candidates.find(existsSync);
  assert(executablePath, "chromium is not on the PATH: install it, or set TOWTANK_CHROMIUM");
  return chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
}

/**
 * A new folder. What is not text is written as JSON, and a list as one document for each item.
 * @type {(test: Test, files?: Record<string, unknown>) => string}
 */
export function folderWith(test, files = {}) {
  const folder = mkdtempSync(join(tmpdir(), "towtank-browser-"));
  test.after(() => rmSync(folder, { recursive: true, force: true, maxRetries: 5 }));
  for (const [name, content] of Object.entries(files)) {
    const documents = [content].flat().map((one) => (typeof one === "string" ? one : JSON.stringify(one)));
    writeFileSync(join(folder, name), documents.join("\n---\n"));
  }
  return folder;
}

/** @type {(test: Test, flags: string[], folder?: string) => Promise<{ link: string, stop(): Promise<unknown> }>} */
export async function up(test, flags, folder = folderWith(test)) {
  const server = spawn(BINARY, ["up", "--kubeconfig", "kubeconfig", ...flags], { cwd: folder });
  const ended = once(server, "close");
  const stop = () => (server.kill(), ended);
  test.after(stop);
  let log = "";
  server.stderr.on("data", (chunk) => (log += chunk));
  for await (const line of createInterface(server.stdout)) {
    const link = /^See it in a browser at (\S+)$/.exec(line)?.[1];
    if (link) return { link, stop };
  }
  await ended;
  throw new Error(`towtank up printed no link:\n${log}`);
}

/**
 * The address of a scenario's report.
 * @type {(test: Test, scenario: string) => string}
 */
export function report(test, scenario) {
  const file = join(folderWith(test), "report.html");
  execFileSync(BINARY, ["run", scenario, "--html", file], { cwd: ROOT, stdio: "pipe" });
  return pathToFileURL(file).href;
}

/**
 * The test fails if the page throws, breaks its policy, opens an alert or asks another origin for anything.
 * @type {(test: Test, browser: Browser, address: string) => Promise<Page>}
 */
export async function open(test, browser, address) {
  const page = await browser.newPage({ viewport: { width: 1280, height: 800 } });
  page.setDefaultTimeout(PATIENCE_MILLISECONDS);
  /** @type {string[]} */
  const faults = [];
  page.on("pageerror", (error) => faults.push(String(error.stack)));
  page.on("console", (line) => line.text().includes("Content Security Policy") && faults.push(line.text()));
  page.on("request", (request) => request.url().startsWith(address) || faults.push(`asked for ${request.url()}`));
  page.on("dialog", (dialog) => (dialog.type() === "confirm" || faults.push(dialog.message()), dialog.accept()));
  test.after(async () => {
    await page.close();
    assert.deepEqual(faults, []);
  });
  await page.goto(address);
  return page;
}

/**
 * Waits until the element has this text.
 * @type {(page: Page, selector: string, text: string | RegExp) => Promise<void>}
 */
export async function sees(page, selector, text) {
  try {
    await page.locator(selector).filter({ hasText: text }).first().waitFor();
  } catch (cause) {
    assert.fail(`${selector} never showed ${text} in:\n${await page.innerText("body")}\n${cause}`);
  }
}

/** @type {(page: Page, name: string) => Promise<void>} */
export const follow = (page, name) => page.getByRole("link", { name, exact: true }).first().click();

/** @type {(page: Page, name: string) => Promise<void>} */
export const press = (page, name) => page.getByRole("button", { name, exact: true }).click();

/** @type {(page: Page, from: string | RegExp, to: string) => Promise<void>} */
export async function replaceInEditor(page, from, to) {
  const editor = page.getByRole("textbox", { name: "YAML" });
  const text = await editor.inputValue();
  assert.notEqual(text.replace(from, to), text);
  await editor.fill(text.replace(from, to));
}

/**
 * Checks the view with axe, wide in the light and narrow in the dark. With TOWTANK_SCREENSHOTS, it also leaves
 * pictures in that folder.
 * @type {(page: Page, name: string) => Promise<void>}
 */
export async function inspect(page, name) {
  await page.evaluate(axe.source);
  for (const [colorScheme, width] of /** @type {const} */ ([
    ["dark", 390],
    ["light", 1280],
  ])) {
    await page.emulateMedia({ colorScheme });
    await page.setViewportSize({ width, height: 800 });
    const folder = process.env.TOWTANK_SCREENSHOTS;
    if (folder)
      await page.screenshot({ path: join(folder, `${name}-${colorScheme}.png`), fullPage: true, caret: "initial" });
    const { violations } = /** @type {axe.AxeResults} */ (
      await page.evaluate("axe.run({resultTypes: ['violations'], preload: false})")
    );
    const told = violations.map(({ id, nodes }) => `${id}: ${nodes[0]?.html} ${nodes[0]?.failureSummary}`);
    assert.deepEqual(told, [], `${name}, ${colorScheme}`);
    const overflow = await page.evaluate(() => document.documentElement.scrollWidth - innerWidth);
    assert(overflow <= 0, `${name} is ${overflow} pixels wider than a window of ${width}`);
  }
}
