import { isSubmit } from "../../environment/environment";
import { DOING_NOTHING, scriptOf } from "../results/scene-script";
import type { ProbeWork } from "./probe";

/** The work as shell, to read. */
export function textOf({ scene, script, actions = [] }: ProbeWork): string | undefined {
  const commands = actions.flatMap((action, index) => {
    if (typeof action.command === "string") return action.command;
    return isSubmit(action) && index < actions.length - 1 ? "# Submit." : [];
  });
  const own = [...(script === undefined ? [] : [script.trimEnd()]), ...commands];
  const isStart = !scene || !(scene.solved || scene.script || scene.removed || scene.mutation);
  if (isStart) return own.join("\n") || DOING_NOTHING;
  const opening = scriptOf(scene);
  return opening && [opening, ...own].join("\n");
}
