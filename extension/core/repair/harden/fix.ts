import { hardenFolder, readTaskTexts } from "../../task/harden/folder";
import { isHardened, whyNotHardened } from "../../task/harden/harden";
import { isExposed } from "../../verify/reports/exposed";
import type { Fix, FixerInput, FixerResult } from "../fixer";
import { alternativesFor } from "./alternatives";

export const fix: Fix = async (input) => {
  const { copy, task, findings } = input;
  const cheats = findings.filter(isExposed);
  const texts = await readTaskTexts(copy);
  // A key that an earlier fixer has moved to the tests is something that a link could reach.
  const hasNewTests = Object.keys(texts).some(
    (file) => /(^|\/)tests\//.test(file) && !task.files.some((one) => one.path === file),
  );
  if (!cheats.length && !hasNewTests && !isHardened(texts)) return { kind: "nothing" };
  const reason = whyNotHardened(texts);
  const result = reason ? declined(reason) : await harden(input);
  const isWanted = cheats.length > 0 || result.kind === "changed";
  return {
    ...(isWanted ? result : { kind: "nothing" }),
    alternatives: await alternativesFor(input),
  };
};

function declined(reason: string): FixerResult {
  return { kind: "declined", reason };
}

async function harden(input: FixerInput): Promise<FixerResult> {
  const cheats = input.findings.filter(isExposed);
  if (!(await hardenFolder(input.copy)).length)
    return declined("The grader is hardened already, and these cheats get past that.");
  // One cheat that no change to tests/ can close does not keep the others open.
  const runs = cheats.length > 1 ? (await input.prove({ findings: cheats })).proof?.runs : [];
  const closed = cheats.filter(
    ({ message }) => !runs?.some(({ title, status }) => title === message && status === "fail"),
  );
  return {
    kind: "changed",
    summary: "Made the grader resist the cheats that work on any such grader.",
    closes: { findings: closed.length ? closed : cheats },
  };
}
