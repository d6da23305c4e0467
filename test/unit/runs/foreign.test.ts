import fs from "node:fs";
import path from "node:path";
import { describe, expect, it } from "vitest";
import { harborChecksum } from "../../../extension/core/runs/import/checksum";
import { ratesOfPolicy } from "../../../extension/core/runs/rates/choose-policy";
import { importJob } from "../../../extension/core/runs/import/import";
import { readJob } from "../../../extension/core/runs/jobs/jobs";
import { readRates } from "../../../extension/core/runs/rates/rates";
import { readTrial } from "../../../extension/core/runs/jobs/trials";
import { silentOperation } from "../../../extension/core/util/operation";
import { runCli } from "../../support/cli";
import { memoryWorkspace } from "../../support/memory-environment";
import { editRecords } from "../../support/records";
import { copyFromRepository, type Files, tempFolder } from "../../support/workspace";

const LOG = "verifier/test-stdout.txt";
const NO_UV = [
  "E: Unable to locate package curl",
  "/tests/test.sh: line 8: curl: command not found",
  "/tests/test.sh: line 19: uvx: command not found",
].join("\n");

const scored = (reward: number) => ({ verifier_result: { rewards: { reward } } });
const thrown = (type: string) => ({
  exception_info: { exception_type: type, exception_message: "It broke." },
});
const agent = (version: string, provider: string) => ({
  agent_info: { name: "terminus-2", version, model_info: { name: "m", provider } },
});

function trialFiles(result: object, files: Files = {}): Files {
  const usual = { task_name: "a", task_id: { path: "a" }, ...agent("2.0", "openai"), ...scored(0) };
  return { "result.json": JSON.stringify({ ...usual, ...result }), ...files };
}

const read = (result: object, files?: Files) => readTrial(tempFolder(trialFiles(result, files)));

async function setUp(results: object[], files?: Files) {
  const { workspace, task, root } = await memoryWorkspace();
  const task_checksum = await harborChecksum(task.folder);
  const folder = tempFolder(
    Object.fromEntries(
      results.flatMap((result, id) =>
        Object.entries(trialFiles({ id: String(id), task_checksum, ...result }, files)).map(
          ([name, text]) => [`a__${id}/${name}`, text],
        ),
      ),
    ),
  );
  const { job } = await importJob(workspace, { folder, tasks: [task] }, silentOperation());
  return { workspace, root, folder, job, rates: () => readRates(workspace, [task]) };
}

describe("imported set-ups", () => {
  const withArguments = (kwargs: object) => ({ config: { agent: { kwargs } } });

  it.each([
    [agent("2.1", "openai"), "agent-version=2.1"],
    [agent("2.0", "azure"), "model-provider=azure"],
    [withArguments({ temperature: 0.7 }), "temperature=0.7"],
    [withArguments({ llm_kwargs: { top_p: 0.9 } }), "llm_kwargs.top_p=0.9"],
    [withArguments({ api_base: "http://me:pw@gpu-2:8000/v1?code=1" }), "api_base=gpu-2:8000"],
    [{ config: { timeout_multiplier: 2 } }, "agent-timeout-multiplier=2"],
  ])("are apart for %j", async (other, part) => {
    const { rates, workspace } = await setUp([{}, { config: { timeout_multiplier: 1 } }, other]);
    const label = `harbor:terminus-2/m [${part}]`;
    const chosen = await ratesOfPolicy(workspace, await rates(), label);
    expect(chosen).toMatchObject({ policy: label, rates: [{ count: 1 }] });
    expect((await rates()).map(({ count }) => count).sort()).toEqual([1, 2]);
    await expect(ratesOfPolicy(workspace, await rates())).rejects.toThrow("2 set-ups");
  });

  it("hold no secret, and a new key makes no new one", async () => {
    const keyed = (key: string) => ({
      config: {
        agent: {
          kwargs: { api_key: key, headers: { Authorization: key }, login: `sk-proj-${key}-0001` },
          env: { ANTHROPIC_AUTH_TOKEN: key },
        },
      },
    });
    const { rates, job } = await setUp([keyed("hunter2"), keyed("hunter3")]);
    expect(await rates()).toMatchObject([{ policy: { name: "harbor:terminus-2/m" }, count: 2 }]);
    expect(fs.readFileSync(`${job.folder}/envwright-cache.json`, "utf8")).not.toContain("hunter");
  });

  it("pool under a name that the user gives, but not with the oracle", async () => {
    const oracle = { agent_info: { name: "oracle" } };
    const { root, folder, rates } = await setUp([{}, agent("2.1", "azure"), oracle]);
    await runCli(root, ["runs", "import", folder, "--policy", "baseline"]);
    expect(await rates()).toMatchObject([
      { policy: { name: "baseline" }, count: 2 },
      { policy: { name: "harbor:oracle" }, count: 1 },
    ]);
  });
});

describe("an imported 0", () => {
  it.each([
    [NO_UV, "task", "E: Unable to locate package curl"],
    [`curl: (6) Could not resolve host: astral.sh\n${NO_UV}`, "machine", "Could not resolve host"],
    [
      "  × Failed to download `torch==2.7.0`\n      No space left on device (os error 28)",
      "machine",
      "Failed to download",
    ],
    ["/usr/bin/python3: No module named pytest", "task", "No module named pytest"],
  ])("is an error if its tests never started: %#", async (log, cause, line) => {
    expect(await read({}, { [LOG]: log })).toMatchObject({
      reward: null,
      failure: { code: "tests-did-not-run", cause, message: expect.stringContaining(line) },
    });
  });

  it.each([
    "/tests/test.sh: line 4: /app/run.sh: No such file or directory",
    "/tests/test.sh: line 4: wordcount: command not found",
    "/tests/test.sh: 4: wordcount: not found",
    "cat: /app/tests/report.txt: No such file or directory",
    "E   sh: 1: node: not found\n=== 1 failed in 0.1s ===",
  ])("stays a 0 where the work is what is missing: %s", async (log) => {
    expect(await read({}, { [LOG]: log })).toMatchObject({ reward: 0 });
  });

  it("is an error in one step of several, and no log is read through a link", async () => {
    const step_results = [
      { step_name: "one", ...scored(1) },
      { step_name: "two", ...scored(0) },
    ];
    const trial = await read({ ...scored(0.5), step_results }, { [`steps/two/${LOG}`]: NO_UV });
    expect(trial?.failure?.code).toBe("tests-did-not-run");
    const folder = tempFolder(trialFiles({}, { "verifier/other.txt": NO_UV }));
    fs.symlinkSync("other.txt", path.join(folder, LOG));
    expect((await readTrial(folder))?.reward).toBe(0);
  });

  it("is judged anew in spite of an older cache, and only once", async () => {
    const { job, rates } = await setUp([{}], { [LOG]: NO_UV });
    const { folder, failure, policy, ...trial } = (await readJob(job.folder, { asWritten: true }))
      .trials[0]!;
    const trials = [{ ...trial, reward: 0, policy: { ...policy, setup: undefined } }];
    fs.writeFileSync(`${job.folder}/envwright-cache.json`, JSON.stringify({ version: 1, trials }));
    expect(await rates()).toMatchObject([{ count: 0, errorCauses: { task: 1 } }]);
    fs.rmSync(path.join(folder, LOG));
    expect((await readJob(job.folder)).trials[0]?.failure).toEqual(failure);
  });
});

describe("the cause of an error", () => {
  it.each([
    ["ApiRateLimitError", "model"],
    ["RewardFileNotFoundError", "task"],
    ["EnvironmentStartTimeoutError", "machine"],
    ["DaytonaError", "machine"],
  ])("is typed for Harbor's %s", async (code, cause) => {
    expect(await read(thrown(code))).toMatchObject({ reward: null, failure: { code, cause } });
  });

  it("is never the agent, whose exceptions leave its reward standing", async () => {
    const late = thrown("AgentTimeoutError");
    expect(await read({ ...late, ...scored(1) })).toMatchObject({ reward: 1 });
    expect((await read({ ...late, verifier_result: null }))?.failure?.cause).toBe("machine");
  });

  it("is there for a damaged trial, and for one that was stored without it", async () => {
    expect((await readTrial(tempFolder({ "result.json": "{" })))?.failure?.cause).toBe("machine");
    const folder = tempFolder();
    const jobs = "test/fixtures/workspace/.envwright/jobs";
    copyFromRepository(`${jobs}/2026-12-25__10-36-27__sgEF/error-summary__rhwuHao`, folder);
    const failure = { code: "rate-limited", message: "Too many requests.", remedy: "Wait." };
    editRecords(folder, (key, value) =>
      key === "outcome" ? { ...value, reward: null, failure } : value,
    );
    expect((await readTrial(folder))?.failure?.cause).toBe("model");
  });
});
