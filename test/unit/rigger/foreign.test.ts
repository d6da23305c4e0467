// The trajectories are model-written, in the shapes that these agents record.
import { expect, test } from "vitest";
import { diagnose, toolUses } from "../../../extension/core/rigger/design/diagnose";
import type { AtifStep } from "../../../extension/core/runs/trajectory/atif";
import { callsOf, recordedTurns } from "../../../extension/core/runs/views/calls";

function call(name: string, args: Record<string, unknown> = {}, id = name) {
  return { tool_call_id: id, function_name: name, arguments: args };
}

const DONE: AtifStep = { source: "agent", tool_calls: [call("mark_task_complete")] };

function typed(...turns: [command: string, output: string][]): AtifStep {
  const screen = turns.map(
    ([command, output]) => `me@box:~$ ${command.replaceAll("\n", "\n> ")}\n${output}`,
  );
  return {
    source: "agent",
    tool_calls: turns.map(([command]) => call("bash_command", { keystrokes: `${command}\n` })),
    observation: { results: [{ content: `New Terminal Output:\n${screen.join("")}me@box:~$` }] },
  };
}

function rollout(reward: number, ...steps: AtifStep[]) {
  const facts = { trial: "t", steps: steps.length, ranOutOfSteps: false, tokens: 0, firings: [] };
  return { ...facts, reward, turns: callsOf(steps) };
}

test("Terminus's screen is shared out among its commands, and only its last submit is one", () => {
  const first = typed(
    ["cat > a.py <<'E'\nraise ValueError: x\nE", ""],
    ["jq . a", "bash: jq: command not found\n"],
    ["cat b", "1\n2\n"],
  );
  const steps = [{ source: "user" as const }, first, DONE, typed(["ls", "a.py\n"]), DONE, DONE];
  expect(recordedTurns(callsOf(steps))).toMatchObject([
    { step: 2, result: { output: "", exitCode: null } },
    { step: 2, action: { command: "jq . a" }, result: { exitCode: 1 } },
    { step: 2, result: { output: "1\n2", exitCode: null } },
    { step: 4, result: { output: "a.py" } },
    { step: 6, action: { submit: true } },
  ]);
});

test("Claude Code's own tools are no programs to block, and its last reply is a submit", () => {
  const calls = callsOf([
    {
      source: "agent",
      tool_calls: [call("Read", { file_path: "a" }), call("Bash", { command: "pytest -q" })],
      observation: {
        results: [
          { source_call_id: "Bash", content: "1 failed", extra: { tool_result_is_error: true } },
          { source_call_id: "Read", content: "text" },
        ],
      },
    },
    { source: "agent", message: "Done." },
  ]);
  expect(toolUses(calls).map(({ name }) => name)).toEqual(["pytest"]);
  expect(recordedTurns(calls)).toMatchObject([
    { result: { output: "1 failed", exitCode: 1 } },
    { action: { submit: true } },
  ]);
});

test("a habit is a finding only where losses have it and wins do not", () => {
  const flood = typed(["cat log", "line\n".repeat(200)]);
  const stuck = typed(["make", "no\n"], ["make", "no\n"], ["make", "no\n"]);
  const findings = diagnose([rollout(0, flood, stuck), rollout(1, flood, DONE)]);
  expect(findings.map(({ kind, evidence }) => [kind, evidence[0]!.step])).toEqual([
    ["losses", 2],
    ["wins", 2],
    ["loops", 2],
    ["unfinished", 2],
  ]);
});
