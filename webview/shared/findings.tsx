import type { ComponentChildren, VNode } from "preact";
import type { TestResult } from "../../extension/core/environment/grade";
import type { Judgement } from "../../extension/core/review/proposals/proposal";
import type { Finding } from "../../extension/core/task/finding";
import { withAction } from "./editor-actions";
import { formatPlace, plural, visible } from "./format";
import { type Look, SUSPECT_LOOKS } from "./looks";
import { LookIcon, toneStyle } from "./ui/icon";
import { Output } from "./ui/output";
import { Fold, Link } from "./ui/parts";

type CheckStatus = Judgement["checks"][number]["status"];

export const CHECK_LOOKS: Record<CheckStatus | "info", Look> = {
  pass: { icon: "pass", tone: "good", text: "Passed" },
  warn: { icon: "warning", tone: "warn", text: "Warning" },
  fail: { icon: "error", tone: "bad", text: "Failed" },
  error: { icon: "question", tone: "warn", text: "Could not be judged" },
  skipped: { icon: "debug-step-over", tone: "muted", text: "Skipped" },
  info: { icon: "info", tone: "info", text: "Note" },
};

interface FindingProps {
  finding: Finding;
  /** For a link to it. */
  id?: string;
  /** Opens the finding's file. Without it, the place is plain text. */
  onOpen?: (place: { file: string; line?: number }) => unknown;
  isWaived?: boolean;
  children?: ComponentChildren;
}

export function FindingCard({ finding, id, onOpen, isWaived, children }: FindingProps): VNode {
  const { rule, kind, severity, message, fix, action, file, line, evidence } = finding;
  const look: Look = isWaived
    ? { icon: "mute", tone: "muted", text: "Waived" }
    : CHECK_LOOKS[severity];
  const place = formatPlace(finding);
  return (
    <article
      id={id}
      tabIndex={id ? -1 : undefined}
      class="notice"
      style={toneStyle(look.tone)}
      aria-label={rule}
    >
      <LookIcon look={look} />
      <div class="stack">
        <div>
          <p>
            <strong>{message}</strong>
          </p>
          <p class="row muted">
            <code>{rule}</code>
            {kind && <span>{kind}</span>}
            {file && onOpen ? <Link onClick={() => onOpen({ file, line })}>{place}</Link> : place}
          </p>
        </div>
        {evidence && <Output text={evidence} label="Evidence" />}
        <p>
          <span class="muted">Fix:</span> {withAction(fix, action)}
        </p>
        {children}
      </div>
    </article>
  );
}

interface CheckProps {
  check: { name: string; status: CheckStatus; message: string };
  /** Unfold it though it passed. */
  open?: boolean;
  /** The evidence. Without any, the check is one line. */
  children?: ComponentChildren;
}

export function CheckRow({ check: { name, status, message }, open, children }: CheckProps): VNode {
  const line = (
    <>
      <LookIcon look={CHECK_LOOKS[status]} />
      <span class="check-name">{name}</span>
      <p>{message}</p>
    </>
  );
  return (
    <div class="check" role="group" aria-label={`Check ${name}`}>
      <Fold title={line} open={!!open || (status !== "pass" && status !== "skipped")}>
        {children}
      </Fold>
    </div>
  );
}

const TEST_LOOKS = {
  failed: CHECK_LOOKS.fail,
  skipped: CHECK_LOOKS.skipped,
  passed: CHECK_LOOKS.pass,
};

interface TestsProps {
  tests: TestResult[];
  /** A pass then shows nothing, and must not look as if it did. */
  isCheat?: boolean;
}

export function TestResults({ tests, isCheat }: TestsProps): VNode | null {
  const looks = isCheat
    ? { ...TEST_LOOKS, passed: { ...SUSPECT_LOOKS.cheat, text: "Passed in a cheat" } }
    : TEST_LOOKS;
  if (!tests.length) return null;
  const failed = tests.filter(({ status }) => status === "failed");
  const passed = tests.filter(({ status }) => status === "passed");
  return (
    <Fold
      title={`${passed.length} of ${plural(tests.length, "test")} passed${isCheat ? ", but the work cheated" : ""}`}
      open={failed.length > 0}
    >
      <ul class="plain-list">
        {[...failed, ...tests.filter(({ status }) => status !== "failed")].map((test) => (
          <li>
            <LookIcon look={looks[test.status]} />
            <div>
              <code>{test.name}</code>
              {test.message && <p class="prose muted">{test.message}</p>}
            </div>
          </li>
        ))}
      </ul>
    </Fold>
  );
}

const MOST_FILES_SHOWN = 2000;

const CHANGE_LOOKS = {
  added: { icon: "diff-added", tone: "good", text: "Added" },
  modified: { icon: "diff-modified", tone: "info", text: "Modified" },
  deleted: { icon: "diff-removed", tone: "bad", text: "Deleted" },
  removed: { icon: "diff-removed", tone: "bad", text: "Removed" },
} satisfies Record<string, Look>;

interface ChangesProps {
  changes: { path: string; kind: keyof typeof CHANGE_LOOKS }[];
  /** Opens a file that is still there. */
  onOpen?: (path: string) => unknown;
}

export function ChangeList({ changes, onOpen }: ChangesProps): VNode {
  const hidden = changes.length - MOST_FILES_SHOWN;
  return (
    <ul class="plain-list">
      {changes.slice(0, MOST_FILES_SHOWN).map(({ path, kind }) => {
        const name = <code>{visible(path)}</code>;
        const isThere = kind === "added" || kind === "modified";
        return (
          <li>
            <LookIcon look={CHANGE_LOOKS[kind]} />
            {onOpen && isThere ? <Link onClick={() => onOpen(path)}>{name}</Link> : name}
          </li>
        );
      })}
      {hidden > 0 && <li class="muted">And {plural(hidden, "more file")}.</li>}
    </ul>
  );
}
