// The report of `towtank run --html`, opened from its file.

import assert from "node:assert/strict";
import { statSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { ROOT, folderWith, inspect, launch, open, press, report, sees } from "./harness.js";

const browser = await launch();
after(() => browser.close());

test("two variants are compared by their figures and over time", async (t) => {
  const page = await open(t, browser, report(t, "examples/cool-downs/scenario.yaml"));
  await sees(page, "#answer .lead", /per-group costs [\d.]+% less than cluster-wide/);
  await sees(page, "#causes tbody tr:first-child", /gpu.*scale-down-delay-after-add/);
  await sees(page, "#waits", "Insufficient cpu");
  await sees(page, "#repeat", /towtank run examples\/cool-downs\/scenario.yaml.*seed 1.*pricePerHour: 3.06/s);
  await inspect(page, "report");

  // After 45 minutes, only the cluster-wide cool-down still holds the GPU Nodes.
  const nodes = (/** @type {number} */ variant) => page.locator(`#variant-${variant} [aria-label^="Nodes"]`);
  for (const [variant, gpus] of [4, 0].entries()) {
    const width = (await nodes(variant).boundingBox())?.width ?? 0;
    await nodes(variant).hover({ position: { x: (width * 90.5) / 240, y: 30 } });
    await sees(page, "#tip", new RegExp(`^45m.*gpu: ${gpus}`, "s"));
  }

  for (let times = 0; times < 2; times++) await press(page, "Zoom in");
  await nodes(0).focus();
  await page.keyboard.press("ArrowRight");
  await sees(page, "#tip", /^45m30s/);
  const widths = await page.locator(".pan").evaluateAll((pans) => pans.map((pan) => pan.getAttribute("width")));
  assert.deepEqual([...new Set(widths)], ["400%"]);
  await page.locator("#variant-0 .plot").first().focus();
  await page.keyboard.press("Home");
  for (let times = 0; times < 2; times++) await page.keyboard.press("Shift+ArrowRight");
  await sees(page, "#tip", "Step at 10m: scale deployment/trainer to 0");
});

test("a sweep shows cost against waiting, and any of its first variants over time", async (t) => {
  const scenario = {
    duration: "6h",
    nodeGroups: [{ name: "batch", min: 0, max: 20, bootTime: "2m", pricePerHour: 0.2 }],
    demand: { jobs: { perHour: 8, runFor: { mean: "10m" }, requests: { cpu: 3 } } },
    sweep: {
      autoscaler: { "scale-down-unneeded-time": ["1m", "10m", "1h"], "scale-down-delay-after-add": ["0s", "10m"] },
    },
  };
  const address = report(t, join(folderWith(t, { "sweep.yaml": scenario }), "sweep.yaml"));
  assert(statSync(new URL(address)).size < 1_000_000);
  const page = await open(t, browser, address);
  assert.equal(await page.locator("#sweep tbody tr").count(), 6);
  assert((await page.locator("#sweep circle.best").count()) >= 2);
  await page.getByRole("checkbox").first().uncheck();
  await page.getByRole("checkbox").last().check();
  assert.deepEqual(await page.locator(".variant:visible").evaluateAll((all) => all.map(({ id }) => id)), [
    "variant-1",
    "variant-5",
  ]);
  await inspect(page, "report-sweep");
});

test("an outage is marked, and a run of nothing still has a report", async (t) => {
  const outage = await open(t, browser, report(t, join(ROOT, "examples/zone-loss/scenario.yaml")));
  assert((await outage.locator('[data-mark^="Failure"][data-mark*="not ready"]').count()) > 0);
  await sees(outage, "#story", /fail zone.*not ready.*evicted/s);
  await inspect(outage, "report-outage");
  const empty = await open(t, browser, report(t, join(folderWith(t, { "s.yaml": "duration: 0s" }), "s.yaml")));
  await sees(empty, "#waits", "No Pod had to wait");
  assert.doesNotMatch(await empty.content(), /NaN|\binf\b/);
  await inspect(empty, "report-empty");
});
