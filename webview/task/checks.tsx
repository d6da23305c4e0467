import type { VNode } from "preact";
import type { CheckResult, VerifiedFinding } from "../../extension/core/verify/results/verdict";
import { CheckRow, FindingCard, TestResults } from "../shared/findings";
import { formatPlace, formatTime, plural } from "../shared/format";
import { Button } from "../shared/ui/controls";
import { Output } from "../shared/ui/output";
import { Empty, FailureNotice, Fold, Link, Notice, Section } from "../shared/ui/parts";
import { call, type TaskView } from "./host";

type FindingCommand = Parameters<typeof call<"onFinding">>[1]["command"];

const REPAIRED_NOTES = ["download-while-grading", "no-oracle"];

/** Unfolds its check, and moves the focus to it. */
export function showFinding(id = ""): void {
  const card = document.getElementById(`finding-${id}`);
  const fold = card?.closest("details");
  if (fold) fold.open = true;
  card?.scrollIntoView({ block: "start" });
  card?.focus({ preventScroll: true });
}

interface FoundProps {
  finding: VerifiedFinding;
  isStale: boolean;
  canPlay: boolean;
}

function Found({ finding, isStale, canPlay }: FoundProps): VNode {
  const {
    id,
    rule,
    severity,
    scene,
    waiver,
    script,
    evidence,
    assertion,
    alsoShownBy = [],
  } = finding;
  const act =
    (command: FindingCommand, subject = id) =>
    () =>
      call("onFinding", { command, subject });
  // Two of the repairs close what is only a note.
  const canRepair = !waiver && (severity !== "info" || REPAIRED_NOTES.includes(rule));
  const canWaive = severity === "warn" && !waiver;
  return (
    <FindingCard
      id={`finding-${id}`}
      finding={finding}
      isWaived={!!waiver}
      onOpen={(place) => call("openFile", { ...place, rule })}
    >
      {assertion && (
        <p>
          <span class="muted">Assertion:</span> {assertion.name && <code>{assertion.name}</code>}{" "}
          <Link onClick={() => call("openFile", { ...assertion, rule })}>
            {formatPlace(assertion)}
          </Link>
        </p>
      )}
      {script && script !== evidence && (
        <Fold title="The script that shows it">
          <Output text={script} label="Script" />
        </Fold>
      )}
      {alsoShownBy.map((echo) => (
        <p key={echo.id}>
          <span class="muted">Also shown by {echo.check}:</span> {echo.message}
        </p>
      ))}
      {waiver && (
        <p>
          <span class="muted">
            Waived by {waiver.by} on {formatTime(waiver.at)}:
          </span>{" "}
          {waiver.reason}
        </p>
      )}
      {!isStale && (!!scene || severity === "warn" || canRepair || canPlay) && (
        <div class="row finding-actions">
          {(canRepair || canPlay) && (
            <span class="row">
              {canRepair && (
                <Button icon="wrench" onClick={act("repair")}>
                  Repair
                </Button>
              )}
              {canPlay && (
                <Button icon="play" onClick={act("playFinding")}>
                  Play its script in a terminal
                </Button>
              )}
            </span>
          )}
          {canRepair && <Link onClick={act("repairWithModel")}>Repair with a model…</Link>}
          {scene && <Link onClick={act("shellAtFinding")}>Open a shell here</Link>}
          {scene && !rule.startsWith("probe-") && (
            <Link onClick={act("keepFindingAsProbe")}>Keep as a probe</Link>
          )}
          {canWaive && <Link onClick={act("waive")}>Waive…</Link>}
          {canWaive && <Link onClick={act("lowerRule", rule)}>Lower this rule…</Link>}
          {waiver && <Link onClick={act("unwaive")}>Remove the waiver</Link>}
        </div>
      )}
    </FindingCard>
  );
}

interface CheckProps {
  check: CheckResult;
  isStale: boolean;
  /** The ids of the findings that have work to play. */
  playable: string[];
}

function Check({ check, isStale, playable }: CheckProps): VNode {
  const { status, findings, failure, logs, tests } = check;
  const hasEvidence = !!failure || findings.length + logs.length + tests.length > 0;
  const open = findings.filter(({ severity, waiver }) => severity !== "info" && !waiver);
  const others = findings.filter((finding) => !open.includes(finding));
  // The message repeats the findings, which stand right below it.
  const rest = open
    .reduce((text, { message }) => text.replace(message, ""), check.message)
    .replace(/^\s*And \d+ more\./, "");
  const message = open.length ? `${plural(open.length, "finding")}. ${rest.trim()}` : check.message;
  return (
    <CheckRow check={{ ...check, message }} open={findings.some(({ waiver }) => waiver)}>
      {hasEvidence && (
        <>
          {failure?.detail && <FailureNotice failure={failure} />}
          {[...open, ...others].map((finding) => (
            <Found
              key={finding.id}
              finding={finding}
              isStale={isStale}
              canPlay={playable.includes(finding.id)}
            />
          ))}
          <TestResults tests={tests} />
          {logs.map(({ name, text }) => (
            <Fold key={name} title={`Log: ${name}`} open={status === "error"}>
              <Output text={text} label={name} />
            </Fold>
          ))}
        </>
      )}
    </CheckRow>
  );
}

export function Checks({ view: { verification, state, playable } }: { view: TaskView }): VNode {
  if (!verification) {
    const text =
      state === "verifying"
        ? "The checks are running."
        : "Choose Verify to run this task in containers and try to break it. It needs no model.";
    return (
      <Section title="Checks">
        <Empty icon="beaker" text={text} />
      </Section>
    );
  }
  const { checks, checkedAt, isStale, caveat } = verification;
  return (
    <Section title="Checks" aside={formatTime(checkedAt)}>
      {caveat && !isStale && (
        <Notice tone="muted">
          <p>{caveat}</p>
        </Notice>
      )}
      <div class={isStale ? "outdated" : undefined}>
        {checks.map((check) => (
          <Check key={check.name} check={check} isStale={isStale} playable={playable} />
        ))}
      </div>
    </Section>
  );
}
