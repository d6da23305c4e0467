import * as vscode from "vscode";
import * as z from "zod";
import type { StackView, TrajectoryContract } from "../../../webview/trajectory/contract";
import { packRow } from "../../../webview/shared/rollouts/packed-rows";
import { loadHarness } from "../../core/harness/load";
import { viewHarness } from "../../core/harness/view";
import type { HarnessRef } from "../../core/runs/jobs/records";
import type { StepView } from "../../core/runs/views/step-view";
import { TASK_FILE } from "../../core/task/config";
import { exists, printable } from "../../core/use-cases/common";
import type { Workspace } from "../../core/workspace/workspace";
import { openAt } from "../ui/failures";
import { execute, on, onCommand, openAsText, type PageKind, within } from "./kind";
import { readRollout } from "./rollout";

async function readStack(
  workspace: Workspace,
  used: HarnessRef,
  steps: StepView[],
): Promise<StackView | undefined> {
  const folder = within(workspace.root, used.path);
  const harness = folder && (await loadHarness(folder).catch(() => undefined));
  if (!harness) return undefined;
  const firedAt = (index: number): number[] =>
    steps
      .filter((step) => step.harness?.interventions.some(({ layer }) => layer === index))
      .map(({ number }) => number);
  const { layers, hash } = viewHarness(workspace, harness);
  return {
    layers: layers.map((layer, index) => ({ ...layer, firedAt: firedAt(index) })),
    isStale: hash !== used.hash,
  };
}

/** Without colour codes, which would split a word that the reader sees whole. */
function searchableText({ message, reasoning, command, output, harness }: StepView): string {
  return printable(
    [message, reasoning, command, output, harness?.raw?.output].join("\n"),
  ).toLowerCase();
}

export const trajectoryPage: PageKind<TrajectoryContract, string> = {
  name: "trajectory",
  address: z.string(),
  follows: (target) => ({ files: [target] }),

  async read(target, { projects }) {
    const { rollout, steps } = await readRollout(target);
    const { trial, file } = rollout;
    const project = projects.find(vscode.Uri.file(target)) ?? projects.all[0];
    const workspace = await project?.workspace().catch(() => undefined);
    const task = project && within(project.root, trial?.task.path);
    const hasTask = task !== undefined && (await exists(`${task}/${TASK_FILE}`));
    const stack = workspace && trial?.harness && (await readStack(workspace, trial.harness, steps));
    let searchable: string[] | undefined;
    return {
      title: rollout.title,
      view: { ...rollout, steps: rollout.steps.map(packRow), hasTask, stack },
      isLive: rollout.isRunning,
      calls: {
        step: on(z.int(), (number) => steps[number - 1]),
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
        openJson: on(z.null(), () => openAsText(file)),
      },
    };
  },
};
