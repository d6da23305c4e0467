import { chmod, rm } from "node:fs/promises";
import path from "node:path";
import { writeAtomic } from "../../files/files";
import { readLintInput } from "../../task/lint/lint";
import { hasOracle } from "../../task/task";
import { fetchFile } from "../../verify/survey/change";
import type { Fix, FixerInput } from "../fixer";
import { Declined, orDeclined, writeTexts } from "../image-recipe";
import { hide, type Seen } from "./hide";
import { needingKey, rightAnswer } from "./key-work";
import { canHide, type Targets, targetsOf } from "./targets";

export const fix: Fix = (given) =>
  orDeclined(async () => {
    const { copy } = given;
    const open = given.findings.filter(canHide);
    if (!open.length) return { kind: "nothing" };
    const input = await readLintInput(copy);
    const seen = await look(given, targetsOf(open));

    // One file that cannot be hidden does not keep the others in sight.
    const findings = [];
    const reasons = new Set<string>();
    for (const finding of open) {
      try {
        await hide(input, targetsOf([finding]), seen);
        findings.push(finding);
      } catch (error) {
        if (!(error instanceof Declined)) throw error;
        reasons.add(error.message);
      }
    }
    if (!findings.length) throw new Declined([...reasons].join(" "));

    const { texts, copies, removed, notes } = await hide(input, targetsOf(findings), seen);
    await writeTexts(copy, texts);
    for (const [name, { content, mode }] of copies) {
      await writeAtomic(path.join(copy, name), content);
      await chmod(path.join(copy, name), mode & 0o100 ? 0o755 : 0o644);
    }
    for (const name of removed) await rm(path.join(copy, name));
    return {
      kind: "changed",
      summary: "Put the answer and what the tests rely on out of the agent's reach.",
      notes: [...notes, ...reasons],
      closes: {
        findings: findings.map((one) => needingKey(one, seen)),
        probes: hasOracle(given.task) ? [] : findings.flatMap((one) => rightAnswer(one, seen)),
      },
    };
  });

/** The files come from a container, since a RUN may have made them. */
async function look(
  { task, runtime, operation }: FixerInput,
  { keys, trusted }: Targets,
): Promise<Seen> {
  const { blueprint } = await runtime.prepare(task, operation);
  const files: Seen["files"] = new Map();
  // The paths become names below tests/, which they must not leave.
  const plain = [...keys, ...trusted].filter(
    (file) => path.posix.resolve("/", file) === file && !file.includes("\\"),
  );
  if (plain.length) {
    await runtime.withSlot(async () => {
      const sandbox = await blueprint.start(operation);
      try {
        for (const file of plain) {
          const { content, mode = 0 } = (await fetchFile(sandbox.main, file)) ?? {};
          if (content) files.set(file, { content, mode });
        }
      } finally {
        await sandbox.remove();
      }
    });
  }
  return { user: blueprint.user, files };
}
