import type { Environment } from "../../environment/environment";
import type { HookModule } from "../hooks/compile";
import { Chain } from "./chain";
import { Contract } from "./contract";
import { Stage, type StageAction } from "./stage";

/** A layer, where `T` is whatever stands for a task. */
export type StackLayer<T> =
  | { kind: "stage"; actions: StageAction[] }
  | { kind: "contract"; hooks: HookModule }
  | { kind: "chain"; task: T; harness?: { layers: StackLayer<T>[] } };

/** The environment of `task` inside its layers, which are listed innermost first. */
export function stack<T>(
  layers: StackLayer<T>[],
  task: T,
  open: (task: T) => Environment,
): Environment {
  const layer = layers.at(-1);
  const index = layers.length - 1;
  const openInner = (): Environment => stack(layers.slice(0, -1), task, open);
  switch (layer?.kind) {
    case undefined:
      return open(task);
    case "stage":
      return new Stage(openInner(), layer.actions);
    case "contract":
      return new Contract(openInner(), layer.hooks, index);
    case "chain":
      return new Chain(
        openInner,
        () => stack(layer.harness?.layers ?? [], layer.task, open),
        index,
      );
  }
}
