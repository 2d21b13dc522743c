// For the benchmark. Each line of input is a link to open, or `close`. It answers a link with the milliseconds until
// the Nodes were painted, and `close` with how often the page was brought up to date.

import { createInterface } from "node:readline";
import { launch } from "./harness.js";

const browser = await launch();
const page = await browser.newPage({ viewport: { width: 1280, height: 800 } });
let updates = 0;
page.on("requestfinished", (request) => (updates += Number(request.resourceType() === "fetch")));

for await (const line of createInterface(process.stdin)) {
  if (line === "close") {
    await page.goto("about:blank");
    console.log(updates);
    continue;
  }
  updates = 0;
  await page.goto(line);
  const painted = await page.evaluate(async () => {
    if (!document.querySelector("#zones")) throw new Error("the page shows no Nodes");
    // The second frame begins once the first is painted.
    for (let frames = 0; frames < 2; frames++) await new Promise(requestAnimationFrame);
    return performance.now();
  });
  console.log(Math.ceil(painted));
}
await browser.close();
