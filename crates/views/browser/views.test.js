// Every view of the live page, empty and in use: what it says, and that it passes axe.

import { join } from "node:path";
import { after, test } from "node:test";
import { ROOT, folderWith, inspect, launch, open, sees, up } from "./harness.js";

const browser = await launch();
after(() => browser.close());

/** @type {(test: import("./harness.js").Test, link: string, views: [string, string, string | RegExp][]) => Promise<void>} */
async function visit(test, link, views) {
  const page = await open(test, browser, link);
  for (const [name, path, text] of views) {
    await page.goto(link + path);
    await sees(page, "main", text);
    await inspect(page, name);
  }
}

test("an empty cluster says what is missing", async (t) => {
  await visit(t, (await up(t, [])).link, [
    ["empty-cluster", "", "There are no Nodes yet"],
    ["empty-pods", "pods", "No Pods."],
    ["empty-groups", "groups", "There are no node groups"],
    ["empty-events", "events", "No Events."],
    ["absent", "pods/default/absent", "There is no Pod default/absent"],
    ["create", "new", "Start from a template"],
    ["scheduler", "scheduler", "KubeSchedulerConfiguration"],
    ["snapshot", "snapshot", "Download a snapshot"],
  ]);
});

test("a cluster in use shows its decisions", async (t) => {
  const flags = ["--node-groups", join(ROOT, "crates/views/browser/groups.yaml"), "--scan-interval=1s"];
  await visit(t, (await up(t, [...flags, "-f", join(ROOT, "crates/views/browser/shop.yaml")])).link, [
    ["cluster", "", /Pods on Nodes\s*14\D.*Insufficient memory.*no group can grow/s],
    ["pods", "pods?q=app%3Dweb", /(Running.*){9}/s],
    ["nodes", "nodes", "gpu-1"],
    ["deployments", "deployments.apps", "9/9"],
    ["deployment", "deployments.apps/default/web", "Scaled up replica set"],
    ["node", "nodes/gpu-1", /keeps it in group gpu.*trainer/s],
    ["service", "services/default/web", /Hints\s*On.*From zone a\s*100%\s*0%\s*0%/s],
    ["groups", "groups", /gpu\s*1\s*0 to 4\s*3.06\s*▲ until/],
    ["group", "groups/gpu", /Cool-down\s*Holds.*scaled up from 0 to 1/s],
    ["events", "events?type=Warning", "FailedScheduling"],
  ]);
});

test("without components, the Nodes are still filled by their Pods", async (t) => {
  const containers = [{ name: "a", image: "a", resources: { requests: { cpu: 1 } } }];
  const pod = {
    apiVersion: "v1",
    kind: "Pod",
    metadata: { name: "bound" },
    spec: { nodeName: "node-a-1", containers },
  };
  const { link } = await up(
    t,
    ["--components=none", "--nodes=1", "-f", "pod.json"],
    folderWith(t, { "pod.json": pod }),
  );
  await sees(await open(t, browser, link), ".card", /cpu\s*25%.*bound/s);
});
