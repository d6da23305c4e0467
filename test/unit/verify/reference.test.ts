import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";
import { report } from "../../../extension/core/verify/check";
import { withStandIn } from "../../../extension/core/verify/experiment/reference";
import { commandsByStep } from "../../../extension/core/verify/experiment/replayed";
import { knowsWins } from "../../../extension/core/verify/experiment/wins";
import { scriptOf } from "../../../extension/core/verify/results/scene-script";

const win = (label: string) => ({ label, folder: label, isImported: false });

test("a rollout is split at its submits, but for those after the last step has begun", () => {
  const actions = [{ command: "a" }, { submit: true }, { command: "b" }, { submit: true }];
  expect(commandsByStep([...actions, { command: "c" }], 2)).toEqual([["a"], ["b", "c"]]);
  expect(commandsByStep(actions, 1)).toEqual([["a", "b"]]);
});

test("a report without a reference holds only until there is a new win", () => {
  expect(knowsWins(report(""), [])).toBe(true);
  expect(knowsWins(report(""), [win("a")])).toBe(false);
  const refused = withStandIn(report(""), { wins: [win("a")] });
  expect(refused.summary).toContain("none that was tried won honestly again");
  expect(knowsWins(refused, [win("a")])).toBe(true);
  expect(knowsWins(refused, [win("b"), win("a")])).toBe(false);
});

test("a report with a reference holds while that rollout is there", () => {
  expect(knowsWins(report("", { rollout: "a" }), [win("b"), win("a")])).toBe(true);
  expect(knowsWins(report("", { rollout: "a" }), [win("b")])).toBe(false);
});

test("a finding's script replays the rollout, past a malformed command", () => {
  const script = scriptOf({ stepIndex: 0, solved: true, rollout: [["x=1", "echo '", "echo $x"]] })!;
  expect(execFileSync("bash", ["-c", script], { stdio: "pipe" }).toString()).toBe("1\n");
});
