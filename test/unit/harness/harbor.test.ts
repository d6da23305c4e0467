import { spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { SUBMIT } from "../../../extension/core/environment/environment";
import { joinImages } from "../../../extension/core/harness/harbor/chain-image";
import { OWN_TESTS, testScript } from "../../../extension/core/harness/harbor/chain-scripts";
import type { LayersFile } from "../../../extension/core/harness/harbor/layers-file";
import { RelayedEpisode } from "../../../extension/core/harness/harbor/relayed-episode";
import { requireCarriable } from "../../../extension/core/harness/harbor/write";
import { compileHooks } from "../../../extension/core/harness/hooks/compile";
import { loadHarness } from "../../../extension/core/harness/load";
import { loadTask } from "../../../extension/core/task/task";
import { BASE_IMAGE, type Files, taskFiles, tempFolder } from "../../support/workspace";

describe("hooks beside Harbor", () => {
  async function episodeWith(source: string, file: Partial<LayersFile> = {}) {
    const contract = { kind: "contract" as const, hooks: await compileHooks(source, "hooks.js") };
    const layers = [...(file.layers ?? []), contract];
    const episode = new RelayedEpisode({ version: 1, task: { steps: 1 }, ...file, layers }, 0);
    onTestFinished(() => episode.close());
    return episode;
  }
  const COUNTS = `export const filterObservation = (text, { memory, step }) =>
    [text, step, (memory.calls = (memory.calls ?? 0) + 1)].join();`;

  test("a look at a running command passes the hooks, and leaves no mark on them", async () => {
    const episode = await episodeWith(COUNTS);
    expect(await episode.begin("do")).toMatchObject({ output: "do,0,1" });
    expect(await episode.ask({ command: "make" })).toEqual({ run: "make", needsTerminal: false });
    expect(await episode.peek("ha")).toMatchObject({ output: "ha,0,2" });
    expect(await episode.peek("half")).toMatchObject({ output: "half,0,2" });
    expect(await episode.ran({ output: "all", exitCode: 0 })).toMatchObject({ output: "all,0,2" });
  });

  test("a blocked submit costs a turn, and nothing runs past maxSteps, in any step", async () => {
    const source = `export const filterAction = (action) => action.submit ? { block: "No." } : action;`;
    const episode = await episodeWith(source, { maxSteps: 2, task: { steps: 2 } });
    await episode.begin("do");
    expect(await episode.ask(SUBMIT)).toMatchObject({ output: "Blocked: No.", isOver: false });
    await episode.ask({ command: "ls" });
    expect(await episode.ran({ output: "", exitCode: 0 })).toMatchObject({ isOver: true });
    expect(await episode.ask({ command: "ls" })).not.toHaveProperty("run");
    expect(await episode.begin("next")).toMatchObject({ isOver: true });
  });

  test("an agent that is stopped in a command begins the Chain's next task with its history", async () => {
    const source = `export const filterAction = (action) => action.submit ? { block: "No." } : action;
      export const filterObservation = (text, { history }) => text + history.map((turn) => turn.result.exitCode);`;
    const episode = await episodeWith(source, { layers: [{ kind: "chain", task: { steps: 1 } }] });
    await episode.begin("first");
    await episode.ask({ command: "sleep 99" });
    expect(await episode.begin("second")).toMatchObject({
      output: expect.stringMatching(/second124$/),
      isOver: false,
    });
    expect(await episode.ran({ output: "raw", exitCode: 0 })).toMatchObject({ output: "" });
  });

  test("a hook's fault names its line", async () => {
    const episode = await episodeWith("\nexport const filterAction = (action) => action.no.such;");
    await episode.begin("do");
    await expect(episode.ask(SUBMIT)).rejects.toMatchObject({
      failure: { code: "hook-error", line: 2 },
    });
  });
});

describe("what cannot be carried is refused by name", () => {
  const [CHAIN, CONTRACT] = [{ chain: "../b" }, { contract: "hooks.js" }];
  const dockerfile = (text: string) => ({
    "environment/Dockerfile": `FROM ${BASE_IMAGE}\n${text}\n`,
  });

  test.each<[string, object[], Files, string?]>([
    ["A Contract cannot hold for Harbor's agent codex", [CONTRACT], {}, "codex"],
    ["A Stage comes after a Contract", [CONTRACT, { stage: ["true"] }], {}],
    ["b has no oracle", [CHAIN], { "solution/solve.sh": undefined }],
    [
      "b has a separate verifier",
      [CHAIN],
      { "task.toml": '[verifier]\nenvironment_mode = "separate"' },
    ],
    ["differ in network_mode", [CHAIN], { "task.toml": "[environment]\nallow_internet = false" }],
    ["differ in agent.user", [CHAIN], { "task.toml": '[agent]\nuser = "nobody"' }],
  ])("%s", async (reason, layers, second, agent = "terminus-2") => {
    const root = tempFolder({
      ...taskFiles("a"),
      ...taskFiles("b", second),
      "h/harness.json": JSON.stringify({ version: 1, layers }),
      "h/hooks.js": "",
    });
    const [task, harness] = [await loadTask(`${root}/a`), await loadHarness(`${root}/h`)];
    expect(() => requireCarriable(task, harness, agent)).toThrow(reason);
  });

  test.each<[string, Files]>([
    ["differ in FROM", { "environment/Dockerfile": "FROM alpine\n" }],
    ["differ in ENV", dockerfile("ENV MODE=x")],
    ["their own environment/data", { "environment/data": "other" }],
    ["b would copy in another task's data", dockerfile("COPY . /srv")],
    ["b is not built in one stage", dockerfile(`FROM ${BASE_IMAGE}`)],
  ])("%s", async (reason, second) => {
    const root = tempFolder({
      ...taskFiles("a", { "environment/data": "" }),
      ...taskFiles("b", second),
    });
    const tasks = [await loadTask(`${root}/a`), await loadTask(`${root}/b`)];
    await expect(joinImages(tasks)).rejects.toThrow(reason);
  });
});

test.each([
  ["reward.txt", "1.0\n", "1\n"],
  ["reward.txt", "0.999", "0\n"],
  ["reward.txt", "-1", "0\n"],
  ["reward.txt", "9e-1", "0\n"],
  ["reward.txt", "broken", "broken"],
  ["reward.json", '{"style": 1, "reward": 0.5}', "0\n"],
  ["reward.json", '{\n "passed": true\n}', "1\n"],
  ["reward.json", '{"style": 0, "score": 1}', "1\n"],
])("a chained task's %s of %j gives %j", (name, score, reward) => {
  const folder = tempFolder({ [name]: score });
  const script = testScript(folder, "score")
    .replaceAll("/logs/verifier", folder)
    .replace(`/tests/${OWN_TESTS}`, "");
  spawnSync("bash", ["-c", script]);
  expect(fs.readdirSync(folder)).toEqual(["reward.txt"]);
  expect(fs.readFileSync(path.join(folder, "reward.txt"), "utf8")).toBe(reward);
});
