import type { ComponentChildren, VNode } from "preact";
import type { Grading } from "../../extension/core/runs/jobs/records";
import { formatScore } from "../../extension/core/runs/wording";
import { ChangeList, FindingCard, TestResults } from "../shared/findings";
import { Output } from "../shared/ui/output";
import { Empty, Facts, FailureNotice, Notice } from "../shared/ui/parts";
import { RemarkNotices } from "../shared/rollouts/remarks";
import type { TrajectoryPageView } from "./host";

function NotGraded({ view }: { view: TrajectoryPageView }): VNode {
  if (view.isRunning) return <Empty icon="watch" text="The tests run when the episode ends." />;
  if (view.failure) return <FailureNotice failure={view.failure} />;
  const next = view.hasTask
    ? "Choose Grade again to replay it and run them."
    : "To grade it, import its job into the workspace that has its task.";
  return <Empty icon="beaker" text={`This trajectory holds no run of the tests. ${next}`} />;
}

function EachGrading(props: {
  view: TrajectoryPageView;
  show: (grading: Grading) => ComponentChildren;
}): ComponentChildren {
  const { gradings } = props.view;
  if (!gradings.length) return <NotGraded view={props.view} />;
  return gradings.map((grading) => (
    <div class="stack">
      {gradings.length > 1 && <h2>{[grading.task, grading.part].filter(Boolean).join(" / ")}</h2>}
      {props.show(grading)}
    </div>
  ));
}

export function Gradings({ view }: { view: TrajectoryPageView }): VNode {
  const show = ({
    rewards = {},
    failure,
    exitCode,
    output,
    tests,
    flags,
    agentTimedOut,
    ...remarks
  }: Grading): VNode => (
    <>
      <Facts
        facts={{
          ...Object.fromEntries(
            Object.entries(rewards).map(([name, value]) => [name, formatScore(value, {})]),
          ),
          "test.sh exit": exitCode,
        }}
      />
      {failure && <FailureNotice failure={failure} />}
      <RemarkNotices remarks={remarks} isBrief={view.gradings.length === 1} />
      {agentTimedOut && (
        <Notice tone="warn">The agent ran out of time. Its work was graded as it stood.</Notice>
      )}
      {flags.map((flag) => (
        <FindingCard finding={flag} />
      ))}
      <TestResults tests={tests} isCheat={!!remarks.cheat} />
      {output.trim() ? (
        <Output text={output} label="Verifier output" />
      ) : (
        <p class="muted">The tests printed nothing.</p>
      )}
    </>
  );
  return <EachGrading view={view} show={show} />;
}

export function ChangedFiles({ view }: { view: TrajectoryPageView }): VNode {
  const show = ({ changes }: Grading): VNode => {
    if (!changes)
      return <Empty icon="files" text="This rollout did not record which files changed." />;
    if (!changes.length) return <Empty icon="files" text="The agent changed no file." />;
    return <ChangeList changes={changes} />;
  };
  return <EachGrading view={view} show={show} />;
}
