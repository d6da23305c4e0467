import { setTimeout as sleep } from "node:timers/promises";
import { expect, it } from "vitest";
import { type Answer, endlessThought, refusal, silence } from "../../support/model-server";
import { taskFiles } from "../../support/workspace";
import { bash, run, submit } from "./run-agent";

const TIME_MS = 1500;
const CLOCKS = [{ legMs: TIME_MS }, { limits: { maxTimeSec: TIME_MS / 1000 } }];
const WORK = ["one", "two", "three", "four"].map((command) => bash(command));
const LIMITED = refusal(429, "slow down", { "retry-after": String((TIME_MS + 100) / 1000) });
const HUNG = { reward: null, failure: { code: "model-timeout", cause: "model" } };

const after =
  (ms: number, answer: Answer): Answer =>
  (...exchange) =>
    void setTimeout(answer, ms, ...exchange);

const keepsLineOpen: Answer = (response) => {
  response.writeHead(200, { "content-type": "text/event-stream" });
  const filler = ': PROCESSING\n\ndata: {"choices":[{"delta":{"content":""}}]}\n\n';
  const timer = setInterval(() => response.write(filler), 10);
  response.on("close", () => clearInterval(timer));
};

it.each(CLOCKS)("gives back the wait for a retry: %j", async (clock) => {
  const { trial } = await run([LIMITED, ...WORK, submit()], clock);
  expect(trial).toMatchObject({ reward: 1, ending: "submitted" });
});

it("gives back the time of a try that failed, through every layer of a harness", async () => {
  const layers = [{ stage: ["true"] }, { chain: "../tasks/b" }];
  const files = {
    ...taskFiles("tasks/b"),
    "h/harness.json": JSON.stringify({ version: 1, layers }),
  };
  const { host } = await run(
    [
      bash("ls"),
      after(TIME_MS * 0.6, refusal(502, "")),
      after(TIME_MS * 0.6, bash("pwd")),
      submit(),
    ],
    { legMs: TIME_MS, files, harness: "h" },
  );
  expect(host.opened[0]!.commands).toEqual(["true", "ls", "pwd"]);
});

it("is an error when the 429s outlast the task's time", async () => {
  const { trial } = await run([bash("ls"), LIMITED], { legMs: TIME_MS });
  expect(trial).toMatchObject({ reward: null, failure: { code: "rate-limited", cause: "model" } });
});

it.each(CLOCKS)("is an error when the time ends before any reply: %j", async (clock) => {
  const { trial, requests } = await run([silence], clock);
  expect(trial).toMatchObject(HUNG);
  expect(requests).toHaveLength(1);
});

it.each([silence, keepsLineOpen])(
  "is an error when the server hangs later (%#)",
  async (answer) => {
    const { trial } = await run([bash("ls"), answer], { legMs: TIME_MS });
    expect(trial).toMatchObject(HUNG);
  },
);

it.each([bash("late"), endlessThought])(
  "is a loss when the agent's commands took the time, and the server is alive (%#)",
  async (answer) => {
    const { trial, host } = await run([bash("make"), after(TIME_MS * 0.5, answer)], {
      legMs: TIME_MS,
      answer: () => sleep(TIME_MS * 0.6, {}),
    });
    expect(trial).toMatchObject({ reward: 0, ending: "timeout" });
    expect(host.opened[0]!.commands).toEqual(["make"]);
  },
);
