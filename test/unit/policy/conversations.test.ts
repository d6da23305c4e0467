import path from "node:path";
import { expect, it } from "vitest";
import { readTrajectory } from "../../../extension/core/runs/trajectory/read";
import { completion, refusal, toolCall } from "../../support/model-server";
import { REPOSITORY, taskFiles } from "../../support/workspace";
import { bash, run, says, submit } from "./run-agent";

const TWO_STEPS = {
  "tasks/a/task.toml": '[[steps]]\nname = "x"\n[[steps]]\nname = "y"\n',
  "tasks/a/steps/x/instruction.md": "First.",
  "tasks/a/steps/y/instruction.md": "Second.",
};
const FULL = refusal(400, "context length exceeded");
const SECOND_STEP = [{ role: "system" }, { role: "user", content: "Second." }];

async function hasSystemPrompt({ folder }: { folder: string }): Promise<boolean[]> {
  const { steps } = await readTrajectory(path.join(folder, "agent/trajectory.json"));
  return steps
    .filter(({ source }) => source === "agent")
    .map((step) => !!step.extra?.envwright?.systemPrompt);
}

it("starts a new conversation at each step of a task, and marks it", async () => {
  const calls = [toolCall("submit"), toolCall("bash", { command: "late" }, "b")];
  const { requests, trial, marks, host } = await run(
    [bash("a", 100), completion({ tool_calls: calls }, 200), bash("b", 100), submit(200)],
    { files: TWO_STEPS },
  );
  expect(requests[2]!.messages).toMatchObject(SECOND_STEP);
  expect(host.opened[0]!.commands).toEqual(["a", "b"]);
  expect(await hasSystemPrompt(trial)).toEqual([true, false, true, false]);
  expect(marks).toEqual([]);
});

it.each([[[bash("a"), FULL]], [Array(3).fill(says("Hello."))]])(
  "plays the next step after one in which the model could not go on (%#)",
  async (answers) => {
    const { requests, trial } = await run([...answers, submit()], { files: TWO_STEPS });
    expect(requests.at(-1)!.messages).toMatchObject(SECOND_STEP);
    expect(trial.ending).toBe("submitted");
  },
);

it("is an error when a later step's instruction alone does not fit", async () => {
  const { trial } = await run([submit(), FULL], { files: TWO_STEPS });
  expect(trial).toMatchObject({ reward: null, failure: { code: "context-full" } });
});

it("keeps the conversation over a Chain's hand-off", async () => {
  const harness = JSON.stringify({ version: 1, layers: [{ chain: "../tasks/b" }] });
  const { requests, trial } = await run([submit()], {
    files: { ...taskFiles("tasks/b"), "h/harness.json": harness },
    harness: "h",
  });
  expect(requests[1]!.messages).toHaveLength(4);
  expect(await hasSystemPrompt(trial)).toEqual([true, false]);
});

it("plays a recording that has one conversation for all steps", async () => {
  const policy = `recorded:${path.join(REPOSITORY, "test/unit/policy/recordings/two-steps.jsonl")}`;
  const { trial, host, marks } = await run([], { files: TWO_STEPS, policy });
  expect(trial.ending).toBe("submitted");
  expect(host.opened[0]!.commands).toEqual(["a", "b"]);
  expect(marks).toMatchObject([{ message: expect.stringContaining("one conversation") }]);
});
