// Harnesses under the real Harbor, played by its Terminus 2 against a model that follows a script.
import fs from "node:fs";
import path from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { type Action, SUBMIT } from "../../extension/core/environment/environment";
import { Runtime } from "../../extension/core/environment/runtime";
import { TerminalEnvironment } from "../../extension/core/environment/terminal";
import { buildPiece } from "../../extension/core/harness/gallery/gallery";
import { writeForHarbor } from "../../extension/core/harness/harbor/write";
import { loadHarness } from "../../extension/core/harness/load";
import { loadTask, type Task } from "../../extension/core/task/task";
import { exportDataset } from "../../extension/core/training/export/export";
import { silentOperation } from "../../extension/core/util/operation";
import { Workspace } from "../../extension/core/workspace/workspace";
import { type ChatRequest, completion, modelServer } from "../support/model-server";
import { storeVerdict } from "../support/verdicts";
import { type Files, taskFiles, tempFolder } from "../support/workspace";
import { runHarbor } from "./harbor";
import { miniSweImage, miniSweModel, terminusImage } from "./harbor-agents";

/** Keystrokes for one reply, or a submit, which Terminus has to claim twice. */
type Turn = string[] | "submit";

/** Terminus as one of Harbor's agents, with the turns that `script` gives for each conversation. */
async function terminus(name: string, script: (instruction: string) => Turn[]) {
  const { baseUrl, requests } = await modelServer((response, request: ChatRequest) => {
    const replies = script(request.messages[0]!.content).flatMap((turn) =>
      turn === "submit" ? [[], []] : [turn],
    );
    const typed = replies[request.messages.filter(({ role }) => role === "assistant").length] ?? [];
    const commands = typed.map((keystrokes) => ({
      keystrokes,
      duration: keystrokes.includes("sleep") ? 3 : 0.3,
    }));
    const reply = { analysis: "", plan: "", commands, task_complete: !typed.length };
    completion({ role: "assistant", content: JSON.stringify(reply) }, 100)(response, request);
  });
  const kwargs = { api_base: baseUrl, record_terminal_session: false, max_turns: 40 };
  const shown = () => requests.map(({ body }) => body.messages.at(-1)!.content);
  return { agent: { name, model_name: "openai/scripted", kwargs }, shown };
}

function trialsOf(job: string) {
  const folders = fs.readdirSync(job).map((name) => path.join(job, name));
  return folders
    .filter((folder) => fs.statSync(folder).isDirectory())
    .map((folder) => {
      const result = JSON.parse(fs.readFileSync(path.join(folder, "result.json"), "utf8"));
      const log = path.join(folder, "hooks.jsonl");
      const lines = fs.existsSync(log) ? fs.readFileSync(log, "utf8").trim().split("\n") : [];
      return {
        agent: result.config.agent.name as string,
        outcome: result.verifier_result?.rewards.reward ?? result.exception_info?.exception_message,
        folder,
        hooks: lines.map((line) => JSON.parse(line)).slice(1),
      };
    });
}

async function workspaceOf(files: Files) {
  const root = tempFolder(files);
  const runtime = new Runtime(await Workspace.open(root));
  const task = await loadTask(path.join(root, "a"));
  const harness = await loadHarness(path.join(root, "h"));
  /** What Envwright's own episode shows for these actions, and its reward. */
  async function playHere(actions: Action[]) {
    const open = (each: Task) => new TerminalEnvironment(runtime, each, {}, silentOperation());
    const environment = harness.wrap(task, open);
    onTestFinished(() => environment.close());
    const shown = [await environment.reset(7)];
    for (const action of actions) shown.push((await environment.step(action)).output);
    return { shown, reward: (await environment.evaluate()).reward };
  }
  return { root, runtime, task, harness, playHere };
}

const GALLERY = {
  "block-tool": { commands: "sed", reason: "No sed here." },
  "test-before-submit": { commands: "cmp" },
  "flaky-command": { commands: "uname", chance: 0.5 },
  "cut-output": { lines: 3 },
  "mask-text": { pattern: "product|s3cret" },
  "fake-timeout": { commands: "du" },
  "stop-loops": { repeats: 1 },
  "point-out-errors": {},
};
const SOLVE = "sed -i s/0/42/ /app/answer.txt";
const ENV = { OPENAI_API_KEY: "scripted", ENVWRIGHT_SEED: "7" };

test("an export has the gallery's Contracts as they are here, and does not start without them", async () => {
  const files: Files = taskFiles("a", {
    "environment/Dockerfile": `FROM ${await terminusImage()}\nWORKDIR /app\nRUN echo 0 > answer.txt; echo s3cret > note\n`,
    "solution/solve.sh": `#!/bin/bash\n${SOLVE}\n`,
    // The verifier uses the blocked tool, and finds nothing of the hooks.
    "tests/test.sh": `#!/bin/bash\n[ -e /var/tmp/.envwright-hooks ] || sed 's/^42$/1/' /app/answer.txt > /logs/verifier/reward.txt\n`,
  });
  for (const [id, values] of Object.entries(GALLERY)) {
    const piece = await buildPiece({ id, values });
    if (piece.kind === "contract") files[`h/${id}.ts`] = piece.source;
  }
  const contracts = Object.keys(GALLERY).map((id) => ({ contract: `${id}.ts` }));
  files["h/harness.json"] = JSON.stringify({ version: 1, layers: contracts });
  const { root, runtime, task, harness, playHere } = await workspaceOf(files);
  await storeVerdict(runtime.workspace, task.folder);
  const out = path.join(tempFolder(), "dataset");
  await exportDataset(runtime, { folders: [task.folder], out, harness }, silentOperation());
  const { hooks } = JSON.parse(fs.readFileSync(path.join(out, "manifest.json"), "utf8")).harness;

  const commands: Turn[] = [
    [SOLVE, "cat answer.txt note"],
    "submit",
    ["cd /tmp; x=kept", "echo $x $PWD; echo late >/dev/stderr", "seq 10", "seq 10", "du /app"],
    ["uname", "uname -s", "uname -o", "ls /none"],
    [`cat > way.sh <<'END'\n${SOLVE}\nEND`, "bash way.sh", "cmp way.sh way.sh"],
  ];
  const typed = commands.map((turn): Turn =>
    turn === "submit" ? turn : turn.map((one) => `${one}\n`),
  );
  const waiting: Turn[] = [["cat /app/note; sleep 600\n"], ["C-c", "echo back $?\n"], "submit"];
  const { agent, shown } = await terminus(hooks.agents["terminus-2"], () => [...typed, ...waiting]);
  const env = { ...ENV, PYTHONPATH: path.join(out, hooks.folder) };
  const job = await runHarbor([out], [agent, hooks.agents.oracle, "oracle"], root, "datasets", env);

  const trials = trialsOf(job);
  expect(Object.fromEntries(trials.map(({ agent, outcome }) => [agent, outcome]))).toEqual({
    [agent.name]: 1,
    [hooks.agents.oracle]: 1,
    oracle: expect.stringContaining("This task has a Contract"),
  });
  const actions = commands.flatMap((turn) =>
    turn === "submit" ? SUBMIT : turn.map((command) => ({ command })),
  );
  const here = await playHere(actions);
  const there = trials
    .flatMap((trial) => trial.hooks)
    .flatMap(({ request, reply }) => (request.type === "peek" ? [] : (reply.output ?? [])));
  expect(there.slice(0, here.shown.length)).toEqual(here.shown);
  expect(here.reward).toBe(1);

  const screens = shown().join("\n");
  for (const text of here.shown) expect(screens).toContain(text.trim());
  expect(screens).toMatch(/Blocked: No sed here\.\n.*cat answer.txt note\n0\n\[hidden\]/);
  expect(screens).toContain("Blocked: Test your work");
  expect(screens).toContain("Resource temporarily unavailable");
  expect(screens).toMatch(/sleep 600\n\[hidden\][^]*back 130/);
  expect(screens).not.toContain("s3cret");
});

test("a Chain scores as it does here, under one Contract and one budget", async () => {
  const from = `FROM ${await terminusImage()}\n`;
  const { root, runtime, task, harness, playHere } = await workspaceOf({
    ...taskFiles("a", { "environment/Dockerfile": `${from}WORKDIR /app\n` }),
    ...taskFiles("b", {
      "instruction.md": "Copy seed to tree.\n",
      "environment/Dockerfile": `${from}WORKDIR /srv\nCOPY seed .\n`,
      "environment/seed": "oak\n",
      "solution/solve.sh": "#!/bin/bash\ncp seed tree\n",
      "tests/test.sh": `#!/bin/bash\ncmp seed tree && r=1 || r=0.5\necho "{\\"reward\\": $r}" > /logs/verifier/reward.json\n`,
    }),
    "h/hooks.js": "export const filterObservation = (text, { step }) => `${text} (step ${step})`;",
    "h/harness.json": JSON.stringify({
      version: 1,
      maxSteps: 4,
      layers: [{ stage: ["echo 42 > hint"] }, { chain: "../b" }, { contract: "hooks.js" }],
    }),
  });
  const [copy, hooksFolder] = [path.join(root, "out/a"), path.join(root, "out/hooks")];
  const request = { task, harness, copy, hooksFolder, agent: "terminus-2" };
  const needs = await writeForHarbor(runtime, request, silentOperation());

  const [first, second] = ["cp hint answer.txt", "cd /srv; cp seed tree"];
  const plays = [
    { reward: 1, legs: [[first], [second]] },
    { reward: 0, legs: [["true"], [second]] },
    // The budget ends before the last command, so the second task has its half score.
    { reward: 0, legs: [[first], ["true", "true", second]] },
  ];
  const agents = [];
  for (const { legs } of plays) {
    const script = (instruction: string): Turn[] => [
      legs[Number(instruction.includes("Copy seed"))]!.map((command) => `${command}\n`),
      "submit",
    ];
    agents.push(await terminus(needs.agent, script));
  }
  const configs = agents.map(({ agent }) => agent);
  const job = await runHarbor([copy], configs, root, "tasks", { ...ENV, ...needs.env });

  const outcomes = trialsOf(job).map(({ outcome, hooks }) => ({
    outcome,
    ran: hooks.flatMap(({ reply }) => reply.run ?? []),
  }));
  expect(outcomes).toHaveLength(3);
  expect(outcomes).toContainEqual({ outcome: 1, ran: [first, second] });
  expect(outcomes).toContainEqual({ outcome: 0, ran: ["true"] });
  expect(outcomes).toContainEqual({ outcome: 0, ran: [first, "true", "true"] });
  expect(agents[0]!.shown().join()).toMatch(/Copy seed to tree\.\s+.* \/srv\.\s+\(step 1\)/);
  for (const { legs, reward } of plays) {
    const actions = legs.flatMap((leg) => [...leg.map((command) => ({ command })), SUBMIT]);
    expect((await playHere(actions.slice(0, 4))).reward).toBe(reward);
  }
});

test("a Contract holds for mini-swe-agent, inside the container", async () => {
  const submit = "echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT";
  const { root, runtime, task, harness } = await workspaceOf({
    ...taskFiles("a", {
      // Its own healthcheck still runs, and starts the model.
      "task.toml": '[environment.healthcheck]\ncommand = "python3 /model.py >/dev/null 2>&1 &"\n',
      "environment/Dockerfile": `FROM ${await miniSweImage()}\nCOPY model.py /\nWORKDIR /app\n`,
      "environment/model.py": miniSweModel("echo 42 | sed p", submit, "echo 42 | tee answer.txt"),
    }),
    "h/hooks.js": `
      export function filterAction(action, { programs, history }) {
        if (programs.some(({ name }) => name === "sed")) return { block: "No sed." };
        return action.submit && history.at(-1).blocked ? { block: "Too soon." } : action;
      }
      export const modifyTransition = (_, { output }) => ({ output: "got " + output, exitCode: 3 });`,
    "h/harness.json": JSON.stringify({ version: 1, layers: [{ contract: "hooks.js" }] }),
  });
  const [copy, hooksFolder] = [path.join(root, "out/a"), path.join(root, "out/hooks")];
  const request = { task, harness, copy, hooksFolder, agent: "mini-swe-agent" };
  const needs = await writeForHarbor(runtime, request, silentOperation());
  const agent = {
    name: needs.agent,
    model_name: "openai/scripted",
    kwargs: { skip_install: true },
    env: { OPENAI_BASE_URL: "http://127.0.0.1:8000/v1", LITELLM_LOCAL_MODEL_COST_MAP: "True" },
  };
  const job = await runHarbor([copy], [agent], root, "tasks", { ...ENV, ...needs.env });

  const [trial] = trialsOf(job);
  expect(trial).toMatchObject({ outcome: 1 });
  const record = path.join(trial!.folder, "agent/mini-swe-agent.trajectory.json");
  const { messages, info } = JSON.parse(fs.readFileSync(record, "utf8"));
  const results = (messages as ChatRequest["messages"]).filter(({ role }) => role === "tool");
  expect(results.slice(0, 3).map(({ content }) => JSON.parse(content))).toEqual([
    { returncode: 1, output: "Blocked: No sed." },
    { returncode: 1, output: "Blocked: Too soon." },
    { returncode: 3, output: "got 42\n" },
  ]);
  expect(info.exit_status).toBe("Submitted");
});
