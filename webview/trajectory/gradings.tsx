import type { ComponentChildren, ComponentType, VNode } from "preact";
import type { Grading } from "../../extension/core/runs/jobs/records";
import { formatScore } from "../../extension/core/runs/wording";
import { ChangeList, FindingCard, TestResults } from "../shared/findings";
import { Output } from "../shared/ui/output";
import { Empty, Facts, FailureNotice, Notice } from "../shared/ui/parts";
import { RemarkNotices } from "../shared/rollouts/remarks";
import type { TrajectoryPageView } from "./host";

function NotGraded({ view }: { view: TrajectoryPageView }): VNode {
  if (view.isRunning) return <Empty icon="watch" text="The tests run when the episode ends." />;
  if (view.failure)
    return <Empty icon="beaker" text="The error above kept the tests from running." />;
  const next = view.hasTask
    ? "Choose Grade again to replay it and run them."
    : "To grade it, import its job into the workspace that has its task.";
  return <Empty icon="beaker" text={`This trajectory holds no run of the tests. ${next}`} />;
}

type Props = { view: TrajectoryPageView; grading: Grading };
type EachProps = { view: TrajectoryPageView; Show: ComponentType<Props> };

export function EachGrading({ view, Show }: EachProps): ComponentChildren {
  const { gradings } = view;
  if (!gradings.length) return <NotGraded view={view} />;
  return gradings.map((grading) => (
    <div class="stack">
      {gradings.length > 1 && <h2>{[grading.task, grading.part].filter(Boolean).join(" / ")}</h2>}
      <Show view={view} grading={grading} />
    </div>
  ));
}

export function TestRun({ view, grading }: Props): VNode {
  const { rewards = {}, failure, exitCode, output, tests, flags, agentTimedOut, cheat } = grading;
  const scores = Object.entries(rewards).map(
    ([name, value]) => [name, formatScore(value, {})] as const,
  );
  return (
    <>
      <Facts facts={{ ...Object.fromEntries(scores), "test.sh exit": exitCode }} />
      {failure && <FailureNotice failure={failure} />}
      <RemarkNotices remarks={grading} isBrief={view.gradings.length === 1} />
      {agentTimedOut && (
        <Notice tone="warn">The agent ran out of time. Its work was graded as it stood.</Notice>
      )}
      {flags.map((flag) => (
        <FindingCard finding={flag} />
      ))}
      <TestResults tests={tests} isCheat={!!cheat} />
      {output.trim() ? (
        <Output text={output} label="Verifier output" />
      ) : (
        <p class="muted">The tests printed nothing.</p>
      )}
    </>
  );
}

export function ChangedFiles({ grading: { changes } }: Props): VNode {
  if (changes?.length) return <ChangeList changes={changes} />;
  const text = changes
    ? "The agent changed no file."
    : "This rollout did not record which files changed.";
  return <Empty icon="files" text={text} />;
}
