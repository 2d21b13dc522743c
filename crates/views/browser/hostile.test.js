// Text that tries to be markup stays text, and only the printed link gets in.

import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer, request } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { after, test } from "node:test";
import { folderWith, follow, launch, open, press, replaceInEditor, report, sees, up } from "./harness.js";

const browser = await launch();
after(() => browser.close());

/** It has no slash and no percent sign, so that a role can be named so. */
const HOSTILE = `"'><img class=hostile src=x onerror=alert(1)><script>alert(2)<!--&amp;?#|`;
const WITH_END_TAGS = `</textarea></title></script></svg></pre>${HOSTILE}`;

/** @type {(page: import("./harness.js").Page, selector?: string) => Promise<void>} */
async function staysText(page, selector = "main") {
  await sees(page, selector, HOSTILE);
  assert.equal(await page.locator("img, body script, .hostile").count(), 0, page.url());
}

/** @type {(apiVersion: string, kind: string, name: string, rest: object) => object} */
const object = (apiVersion, kind, name, rest) => ({
  apiVersion,
  kind,
  // With a UID it is loaded as an export, and keeps its status.
  metadata: { name, uid: randomUUID(), annotations: { note: WITH_END_TAGS } },
  ...rest,
});
const containers = [{ name: "a", image: WITH_END_TAGS }];
const schema = { openAPIV3Schema: { type: "object", "x-kubernetes-preserve-unknown-fields": true } };
const additionalPrinterColumns = [{ name: HOSTILE, type: "string", jsonPath: ".note" }];
const unschedulable = { type: "PodScheduled", status: "False", reason: HOSTILE, message: WITH_END_TAGS };

// Names of most kinds, labels and taints cannot hold such text: the API refuses it.
const OBJECTS = [
  object("v1", "Pod", "waiting", {
    spec: { containers, schedulerName: "other" },
    status: { phase: "Pending", reason: HOSTILE, conditions: [unschedulable] },
  }),
  object("v1", "Node", "odd", { status: { nodeInfo: { kubeletVersion: WITH_END_TAGS } } }),
  object("rbac.authorization.k8s.io/v1", "ClusterRole", HOSTILE, {}),
  object("v1", "Event", "waiting.1", {
    involvedObject: { kind: "Pod", namespace: "default", name: "waiting" },
    reason: HOSTILE,
    message: WITH_END_TAGS,
  }),
  object("v1", "Event", "other.1", { involvedObject: { kind: HOSTILE, name: `javascript:${HOSTILE}` } }),
  object("v1", "Event", "other.2", { involvedObject: { kind: "ClusterRole", name: HOSTILE } }),
  object("v1", "Service", "front", { spec: { clusterIP: "10.96.0.80", ipFamilies: ["IPv4"], ports: [{ port: 80 }] } }),
  {
    ...object("discovery.k8s.io/v1", "EndpointSlice", "front", {
      addressType: "IPv4",
      ports: [{ name: "", port: 80 }],
    }),
    metadata: { name: "front", labels: { "kubernetes.io/service-name": "front" } },
    endpoints: [{ addresses: ["192.0.2.1"], zone: HOSTILE, targetRef: { kind: "Pod", name: HOSTILE } }],
  },
  object("apiextensions.k8s.io/v1", "CustomResourceDefinition", "notes.shop.example", {
    spec: {
      group: "shop.example",
      scope: "Cluster",
      names: { kind: "Note", plural: "notes" },
      versions: [{ name: "v1", served: true, storage: true, schema, additionalPrinterColumns }],
    },
  }),
  object("shop.example/v1", "Note", "one", { note: WITH_END_TAGS }),
];

test("hostile text stays text in every view", async (t) => {
  const { link } = await up(t, ["--nodes=1", "-f", "objects.yaml"], folderWith(t, { "objects.yaml": OBJECTS }));
  const page = await open(t, browser, link);
  const encoded = encodeURIComponent(WITH_END_TAGS);
  for (const [path, selector] of /** @type {const} */ ([
    ["", "#pending"],
    ["", "#events"],
    ["pods", "tbody"],
    ["pods/default/waiting", "#events"],
    ["pods/default/waiting", ".facts"],
    ["nodes", "tbody"],
    ["nodes/odd", ".facts"],
    ["services/default/front", "#routes"],
    ["notes.shop.example", "thead"],
    ["notes.shop.example/one", ".facts"],
    [`?q=${encoded}&zone=${encoded}&fill=${encoded}`, "#filters"],
    [`?fill=${encoded}`, ".card"],
    [`pods?namespace=${encoded}&page=${encoded}`, "#filters"],
    [`groups/${encoded}`, "main"],
    [`pods/default/${encoded}`, "main"],
    ["events", "tbody"],
  ])) {
    await page.goto(link + path);
    await staysText(page, selector);
  }

  // Through a link, an update, an editor, a complaint and a notice.
  await page.getByLabel("Search").fill("onerror");
  await page.waitForURL(/q=onerror/);
  await follow(page, HOSTILE);
  await staysText(page, "h1");
  assert.equal(await page.title(), `ClusterRole ${HOSTILE} · towtank`);
  await follow(page, "Edit");
  await replaceInEditor(page, "metadata:", `metadata:\n  labels: {a: ${JSON.stringify(HOSTILE.slice(1, 50))}}`);
  await press(page, "Save");
  await sees(page, ".problems", HOSTILE.slice(1, 50));
  await staysText(page);
  await follow(page, "Cancel");
  await press(page, "Delete");
  await staysText(page, "#notice");
});

test("hostile text stays text in a report", async (t) => {
  const pod = object("v1", "Pod", "waiting", { spec: { containers, nodeSelector: { absent: "label" } } });
  const scenario = {
    duration: "1h",
    nodeGroups: [{ name: "a", size: 1 }],
    steps: [{ at: "0s", apply: `${HOSTILE}.yaml` }],
    variants: { [WITH_END_TAGS]: {}, [`${HOSTILE}2`]: {} },
    sweep: { duration: ["1h", "2h"] },
    expect: [{ figure: "nodes", atMost: 1 }],
  };
  const folder = folderWith(t, { [`${HOSTILE}.yaml`]: pod, [`${HOSTILE}.json`]: scenario });
  const page = await open(t, browser, report(t, join(folder, `${HOSTILE}.json`)));
  for (const selector of ["h1", ".tiles", "#answer", "#sweep", ".chooser", "#waits", "#end"])
    await staysText(page, selector);
  await page.locator(".plot").first().press("Home");
  await staysText(page, "#tip");
});

/** @type {(address: string, headers?: Record<string, string>, body?: string) => Promise<[number, string]>} */
async function ask(address, headers = {}, body) {
  const [response] = await once(request(address, { method: body ? "POST" : "GET", headers }).end(body), "response");
  return [response.statusCode, await text(response)];
}

test("a missing token, a wrong Host and a foreign page get nothing", async (t) => {
  const { link } = await up(t, ["--nodes=1"]);
  const { origin, port } = new URL(link);
  const json = { "Content-Type": "application/json" };
  const deletion = JSON.stringify({ resource: "nodes", name: "node-a-1" });
  for (const [code, address, headers, body] of /** @type {const} */ ([
    [401, `${origin}/`],
    [401, `${origin}/nodes`],
    [401, `${link.slice(0, -2)}/nodes`],
    [401, `${origin}/x/export.json`],
    [401, `${origin}/x/do/delete`, json, deletion],
    [403, link, { Host: `rebound.example:${port}` }],
    [403, link, { "Sec-Fetch-Site": "same-site" }],
    [403, `${link}do/delete`, { ...json, Origin: "http://127.0.0.1:1" }, deletion],
    [415, `${link}do/delete`, { "Content-Type": "text/plain" }, deletion],
    [405, `${link}do/reset`],
    [400, `${link}do/delete`, json, '{"resource": "nodes"}'],
    [400, `${link}do/delete`, json, "{"],
  ])) {
    const [found, content] = await ask(address, headers, body);
    assert.deepEqual([found, content.includes("node-a-1")], [code, false], `${address} ${JSON.stringify(headers)}`);
  }

  // Even a page that knows the link can neither frame it nor drive it.
  const foreign = createServer((_, response) => response.end(`<!doctype html><iframe src="${link}"></iframe>`));
  t.after(() => foreign.close());
  await once(foreign.listen(0, "127.0.0.1"), "listening");
  const page = await browser.newPage();
  t.after(() => page.close());
  await page.goto(`http://127.0.0.1:${/** @type {import("node:net").AddressInfo} */ (foreign.address()).port}`);
  assert.doesNotMatch((await page.frames()[1]?.content()) ?? "", /node-a-1/);
  const sent = page.evaluate(({ to, headers, body }) => fetch(to, { method: "POST", headers, body }).then(String), {
    to: `${link}do/delete`,
    headers: json,
    body: deletion,
  });
  await assert.rejects(sent, /Failed to fetch/);
  assert.match((await ask(link))[1], /node-a-1/);
});
