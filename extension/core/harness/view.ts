import path from "node:path";
import type { Intervention } from "../environment/environment";
import { plural } from "../util/text";
import type { Workspace } from "../workspace/workspace";
import { describeAction } from "./actions";
import type { Harness, Layer } from "./load";
import { HARNESS_FILE } from "./spec";

/** Paths in these views are relative to the workspace. */
export interface LayerView {
  kind: Layer["kind"];
  /** Such as "Stage of 3 actions". */
  title: string;
  /** A Stage's actions, or the layers of a chained task's own harness. */
  details: string[];
  /** Where to edit it. */
  file: string;
  line: number;
}

export interface HarnessView {
  name: string;
  path: string;
  hash: string;
  description?: string;
  /** The task that it was made for. */
  task?: string;
  maxSteps?: number;
  /** Innermost first. An Intervention's `layer` is an index into this. */
  layers: LayerView[];
}

export function viewHarness(workspace: Workspace, harness: Harness): HarnessView {
  const { name, folder, hash, description, taskFolder, maxSteps } = harness;
  const layers = harness.layers.map((layer) => {
    const own = ownFileOf(layer);
    return {
      kind: layer.kind,
      title: layerTitle(layer),
      details: detailsOf(layer),
      file: workspace.relative(own ?? path.join(folder, HARNESS_FILE)),
      line: own ? 1 : layer.line,
    };
  });
  const task = taskFolder && workspace.relative(taskFolder);
  return { name, path: workspace.relative(folder), hash, description, task, maxSteps, layers };
}

function ownFileOf(layer: Layer): string | undefined {
  if (layer.kind === "chain") return undefined;
  return layer.kind === "stage" ? layer.file : layer.hooks.file;
}

export function layerTitle(layer: Layer): string {
  switch (layer.kind) {
    case "stage":
      return `Stage of ${plural(layer.actions.length, "action")}`;
    case "contract":
      return `Contract ${path.basename(layer.hooks.file)}`;
    case "chain":
      return `Chain to ${layer.task.name}`;
  }
}

function detailsOf(layer: Layer): string[] {
  if (layer.kind === "stage") return layer.actions.map(({ action }) => describeAction(action));
  return layer.kind === "chain" ? (layer.harness?.layers.map(layerTitle) ?? []) : [];
}

const INTERVENTION_TEXT: Record<Intervention["kind"], string> = {
  blocked: "blocked the action",
  "changed-action": "changed the action",
  "changed-result": "changed the result",
  "changed-text": "changed the text shown",
};

/** An intervention with words for it, such as "Contract hooks.ts blocked the action". */
export type Firing = Intervention & { text: string };

export function firingsOf(harness: Harness, interventions: Intervention[] = []): Firing[] {
  return interventions.map((intervention) => {
    const layer = harness.layers[intervention.layer];
    const who = layer ? layerTitle(layer) : "The harness";
    return { ...intervention, text: `${who} ${INTERVENTION_TEXT[intervention.kind]}` };
  });
}
