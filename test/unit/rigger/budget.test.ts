import { expect, test } from "vitest";
import { EnvwrightError } from "../../../extension/core/errors/errors";
import { BAD_ANSWER } from "../../../extension/core/model/faults";
import { openModel } from "../../../extension/core/model/open";
import { parseModel } from "../../../extension/core/model/spec";
import { reply, rigging, scriptedModel } from "./support";

const SHORT = { kind: "steps" as const, band: [2, 3] as [number, number] };
/** A real command model, which reads its prompt, prints a file, and reports no tokens. */
const COMMAND = "command:sh reply.sh";
const replying = (text: string) => ({
  "reply.sh": "cat > /dev/null; cat $(dirname $0)/reply.txt\n",
  "reply.txt": text,
});

test("a command as the designer counts against the budget", async () => {
  const { run, workspace } = await rigging(replying(reply({ oracleSteps: 1 })));
  const model = await openModel(parseModel(COMMAND, "user"), workspace);
  const request = { designer: { model, spec: COMMAND }, target: SHORT };
  const stopped = await run("simulated:1", { ...request, maxTokens: 500 });
  expect(stopped).toMatchObject({
    unfinished: ["tasks/a"],
    spent: { rollouts: 5, hasEstimate: true },
  });
  expect(stopped.spent.tokens).toBeGreaterThan(500);

  const proposal = (await run("simulated:1", request)).proposals[0]!;
  expect(proposal.tokens).toBeNull();
  expect(proposal.attempts[0]!.estimatedTokens).toBe(stopped.spent.tokens);
});

test("a command as the policy counts against the budget", async () => {
  const { run } = await rigging(replying("SUBMIT\n"));
  const { unfinished, spent } = await run(COMMAND, { maxTokens: 100 });
  expect(unfinished).toEqual(["tasks/a"]);
  expect(spent).toMatchObject({ rollouts: 5, hasEstimate: true });
});

test("a budget smaller than one prompt still gets further with each resume", async () => {
  const { run } = await rigging();
  const designer = scriptedModel("Hm.", reply({ oracleSteps: 3 }));
  const request = { designer, target: SHORT, maxTokens: 1 };
  expect((await run("simulated:1", request)).unfinished).toEqual(["tasks/a"]);
  expect((await run("simulated:1", request)).proposals).toMatchObject([{ status: "ready" }]);
});

test("a server that keeps failing is an error, and the same request goes on", async () => {
  const { run } = await rigging();
  const designer = scriptedModel(reply({ oracleSteps: 3 }));
  const complete = () => Promise.reject(new EnvwrightError(BAD_ANSWER, "No JSON.", ""));
  const down = { ...designer, model: { ...designer.model, complete } };
  const { errors } = await run("simulated:1", { designer: down, target: SHORT });
  expect(errors).toMatchObject([{ failure: { code: BAD_ANSWER } }]);
  const { proposals, spent } = await run("simulated:1", { designer, target: SHORT });
  expect([proposals[0]!.status, spent.rollouts]).toEqual(["ready", 5]);
});
