import { readBatch } from "../../extension/core/use-cases/batch";
import { hashText } from "../../extension/core/files/tree";
import { type CheckFinding, report, type Reports } from "../../extension/core/verify/check";
import { Workspace } from "../../extension/core/workspace/workspace";
import { storeVerdict } from "./verdicts";
import { type Files, taskFiles, tempFolder } from "./workspace";

export const SET_E = {
  "tests/test.sh":
    "#!/bin/bash\nset -e\ntest -f /app/answer.txt\necho 1 > /logs/verifier/reward.txt\n",
};

export function finds(rule: string, more: Partial<CheckFinding> = {}) {
  const finding = { rule, severity: "warn" as const, message: `Seen by ${rule}.`, fix: "Mend it." };
  return report("", { findings: [{ ...finding, ...more }] });
}

/** A task whose wording follows from its folder's name, and is like that of no other name. */
export function distinctTask(place: string, changes: Files = {}): Files {
  const words = hashText(place.split("/").at(-1)!)
    .replace(/\d/g, (digit) => "ghijklmnop".charAt(Number(digit)))
    .replace(/..../g, "$& ");
  return taskFiles(place, {
    "instruction.md": `Write 42 to /app/answer.txt. ${words}\n`,
    ...changes,
  });
}

export async function batchOf(...tasks: Files[]) {
  const workspace = await Workspace.open(tempFolder(Object.assign({}, ...tasks)));
  return {
    workspace,
    root: workspace.root,
    read: (paths: string[] = [], earlier?: string) => readBatch(workspace, { paths, earlier }),
    store: (place: string, reports?: Reports) =>
      storeVerdict(workspace, workspace.resolve(place), reports),
  };
}
