import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { resolveTasks } from "../../extension/core/task/discover";
import { Workspace } from "../../extension/core/workspace/workspace";
import { OTHER_TASKS } from "../support/peers";
import { REPOSITORY } from "../support/workspace";
import { harborReads, weRead } from "./harbor";

const inTable = (table: string, lines: string[]) => lines.map((line) => `${table}\n${line}`);

/** Spellings at the edge of what Harbor takes, on both sides of it. */
const EDGES = [
  "",
  'version = "0.0"',
  "version = 1.0",
  'version = 1\nschema_version = "1.2"',
  'multi_step_reward_strategy = "last"',
  "steps = []",
  'artifacts = ["/a", { source = "/b", destination = "c/d", exclude = ["*.o"], service = "db" }]',
  ...['"../a"', '{ source = "a", service = "db" }'].map((one) => `artifacts = [${one}]`),
  ...["", "/x", ".", "manifest.json", "a\\\\b"].map(
    (to) => `artifacts = [{ source = "/a", destination = "${to}" }]`,
  ),
  ...inTable("[task]", [
    'name = "a/b"',
    'name = "b"',
    'name = "a/b..c"',
    'name = "a/b"\nversion = ""',
  ]),
  ...inTable("[agent]", [
    'timeout_sec = "60"',
    "timeout_sec = 1_000",
    'timeout_sec = "1m"',
    "user = 1000",
    "user = 1.5",
    "allowed_hosts = []",
    'network_mode = "public"\nallowed_hosts = []',
  ]),
  ...inTable("[environment]", [
    ...["2G", "512m", "1.5G", " 1g ", "100K", "2GB", "2048", "G"].map(
      (size) => `memory = "${size}"`,
    ),
    "memory = 2048",
    'memory = "1G"\nmemory_mb = 1024',
    'memory = "1G"\nmemory_mb = 1000',
    'storage = "10G"',
    ...["0.5", "2.0", '"2"', "inf"].map((count) => `cpus = ${count}`),
    ...["512.0", "512.5", '"512"'].map((size) => `memory_mb = ${size}`),
    'os = "Linux"',
    'os = "mac"',
    ...["false", '"no"', "0", "2"].map((flag) => `allow_internet = ${flag}`),
    'allow_internet = false\nnetwork_mode = "public"',
    "allow_internet = false\nallowed_hosts = []",
    'allowed_hosts = ["example.org"]',
    ...[
      "*.example.org",
      "192.0.2.0/24",
      "2001:db8::1",
      "example.org:80",
      "a.*.org",
      "*.192.0.2.1",
    ].map((host) => `network_mode = "allowlist"\nallowed_hosts = ["${host}"]`),
    "env = { A = 1 }",
    "healthcheck = { retries = 2 }",
    'healthcheck = { command = "true" }',
    'tpu = { type = "v4", topology = "2x0" }',
    'mcp_servers = [{ name = "a", transport = "http", url = "http://a" }]',
    'mcp_servers = [{ name = "a", transport = "stdio" }]',
  ]),
  ...inTable("[verifier]", [
    'environment_mode = "shared"\nenvironment = {}',
    "environment = { allow_internet = false }",
    'collect = [{ command = "true", user = 0 }]',
    'collect = [{ command = "true", service = "-a" }]',
  ]),
  ...inTable("[[steps]]", [
    ...["a b", "a/b", "..", "con", "é", "a."].map((name) => `name = "${name}"`),
    'name = "a"\n[[steps]]\nname = "A"',
    'name = "a"\nmin_reward = { style = 0.5 }',
    'name = "a"\nmin_reward = "0.5"',
  ]),
];

test("we take and refuse the spellings that Harbor does, with its values", () => {
  const theirs = harborReads(EDGES);
  expect(theirs.filter((config) => config === null).length).toBeGreaterThan(20);
  EDGES.forEach((text, index) => expect.soft(weRead(text), text).toEqual(theirs[index]));
});

test("our own tasks, and any others given, are read with Harbor's values", async () => {
  const folders = await resolveTasks(await Workspace.open(REPOSITORY), [
    "samples",
    "test/cases",
    ...OTHER_TASKS,
  ]);
  const texts = folders.map((folder) => fs.readFileSync(path.join(folder, "task.toml"), "utf8"));
  harborReads(texts).forEach((theirs, index) => {
    expect.soft(weRead(texts[index]!), folders[index]).toEqual(theirs);
  });
});
