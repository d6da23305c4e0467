// What stands between the reader and a good plan, each with its next step.
import type { VNode } from "preact";
import type { Plan } from "../../extension/core/forge/plan/plan";
import type { Solved } from "../../extension/core/use-cases/frontier";
import { withAction } from "../shared/editor-actions";
import { plural } from "../shared/format";
import { Link, Notice } from "../shared/ui/parts";
import type { Filter } from "./entries";
import { type Aims, call, type FrontierView } from "./host";

interface Props extends Solved {
  view: FrontierView;
  plan: Plan;
  aims: Aims;
  reset: () => void;
  show: (filter: Filter) => void;
}

export function Notices({ view, plan, failure, aims, reset, show }: Props): VNode | null {
  const problem = failure ?? plan.problem;
  const pathsOf = (...kinds: string[]): string[] =>
    plan.tasks.flatMap(({ path, excluded }) =>
      path && excluded && kinds.includes(excluded.kind) ? path : [],
    );
  const [unprobed, broken] = [pathsOf("unprobed", "stale"), pathsOf("repair-first")];
  const unsure = problem ? [] : plan.unsure;
  const hasAdvice = unprobed.length + broken.length + unsure.length > 0;
  if (!problem && !hasAdvice) return null;
  const them = ({ length }: unknown[]): string => (length > 1 ? "them" : "it");
  return (
    <div class="strip">
      {problem && (
        <Notice tone="bad">
          <p role="alert">
            {problem.message}{" "}
            <strong>
              {withAction(problem.remedy, "action" in problem ? problem.action : undefined)}
            </strong>{" "}
            <Link onClick={reset}>Clear all targets and pins</Link>
          </p>
        </Notice>
      )}
      {broken.length > 0 && (
        <Notice tone="warn">
          <p>
            <Link title="Show only these" onClick={() => show("repair")}>
              {plural(broken.length, "task needs", "tasks need")} repair first
            </Link>
            , so Forge spends nothing on {them(broken)}.{" "}
            <Link onClick={() => call("repair", broken)}>Repair {them(broken)}</Link>
          </p>
        </Notice>
      )}
      {unprobed.length + unsure.length > 0 && (
        <Notice tone="info">
          {unprobed.length > 0 && (
            <p>
              {plural(unprobed.length, "task has", "tasks have")} no current pass rate, so the plan
              cannot take {them(unprobed)}.{" "}
              <Link onClick={() => call("run", { paths: unprobed, policy: aims.policy })}>
                Probe {plural(unprobed.length, "task")}
              </Link>
            </p>
          )}
          {unsure.length > 0 && (
            <p>
              <Link title="Show only these" onClick={() => show("unsure")}>
                {plural(unsure.length, "choice is", "choices are")} unsure
              </Link>
              : more rollouts could change the plan.{" "}
              {!view.ratesFile && (
                <Link onClick={() => call("probeUnsure", aims)}>
                  Probe just {unsure.length > 1 ? "these" : "this one"} (
                  {unsure.length * view.roundTrials} rollouts)
                </Link>
              )}
            </p>
          )}
        </Notice>
      )}
    </div>
  );
}
