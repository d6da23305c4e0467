import { readLintInput } from "../../task/lint/lint";
import type { Fix } from "../fixer";
import { orDeclined, writeTexts } from "../image-recipe";
import { DOWNLOAD_RULE } from "./offline";
import { seal } from "./seal";

export const fix: Fix = ({ copy, task, runtime, operation }) =>
  orDeclined(async () => {
    const input = await readLintInput(copy);
    // Asked first, so that a task with nothing to seal is not built.
    if (!(await seal(input))) return { kind: "nothing" };
    const { blueprint } = await runtime.prepare(task, operation);
    await writeTexts(copy, (await seal(input, blueprint.user)) ?? {});
    return {
      kind: "changed",
      summary: "Moved what the grader downloads into the image, out of the agent's sight.",
      closes: { rules: [DOWNLOAD_RULE] },
    };
  });
