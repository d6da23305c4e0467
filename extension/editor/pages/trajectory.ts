import * as z from "zod";
import { packRow } from "../../../webview/shared/rollouts/packed-rows";
import type { StepView } from "../../core/runs/views/step-view";
import { printable } from "../../core/use-cases/common";
import { readTrajectoryView, readTrialSubject } from "../../core/use-cases/trajectories";
import { execute } from "../ui/commands";
import { openAt } from "../ui/failures";
import { definePage, on, onCommand, openAsText } from "./kind";
import { filesOfRollout, followRollout, rolloutOf } from "./rollout";

/** Without colour codes, which would split a word that the reader sees whole. */
function searchableText({ message, reasoning, command, output, harness }: StepView): string {
  return printable(
    [message, reasoning, command, output, harness?.raw?.output].join("\n"),
  ).toLowerCase();
}

export const trajectoryPage = definePage({
  name: "trajectory",
  address: z.string(),
  follows: (address) => ({ files: filesOfRollout(address) }),

  async read(address, { projects }) {
    const { target, rerun } = await followRollout(address);
    const view = await readTrajectoryView(target);
    const { steps, file } = view;
    const rollout = await rolloutOf(view);
    const project = projects.find(target) ?? projects.all[0];
    const workspace = await project?.workspace().catch(() => undefined);
    const { taskFolder: task, stack } = workspace ? await readTrialSubject(workspace, view) : {};
    let searchable: string[] | undefined;
    return {
      title: rollout.title,
      view: { ...rollout, steps: rollout.steps.map(packRow), hasTask: !!task, stack, rerun },
      isLive: rollout.isRunning || rerun?.isAwaited,
      calls: {
        step: on(z.int(), (number) => steps[number - 1]),
        /** Gives the numbers of the steps that hold the text. */
        search: on(z.string(), (text) => {
          const sought = text.toLowerCase();
          searchable ??= steps.map(searchableText);
          return searchable.flatMap((each, index) => (each.includes(sought) ? index + 1 : []));
        }),
        openLayer: on(z.int(), (index) => {
          const layer = stack?.layers[index];
          return layer && workspace && openAt(workspace.resolve(layer.file), layer.line);
        }),
        openShell: on(z.int().positive(), (number) => execute("shellAtStep", target, number)),
        gradeAgain: onCommand("gradeAgain", target),
        compare: onCommand("compareTrajectories", target),
        openTask: on(z.null(), () => task && execute("openTask", task)),
        openEarlier: on(z.null(), () => rerun && execute("openTrajectory", rerun.earlier)),
        openJson: on(z.null(), () => openAsText(file)),
      },
    };
  },
});
