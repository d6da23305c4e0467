// Cheats, doubts and losses: told in full for one rollout, and counted beside a rate.
import type { VNode } from "preact";
import type { Remarks } from "../../../extension/core/environment/grade";
import { formatSuspects, remarksOf, type Suspects } from "../../../extension/core/runs/wording";
import { SUSPECT_LOOKS, suspicionsIn } from "../looks";
import { Icon, toneStyle } from "../ui/icon";
import { Output } from "../ui/output";

const LOOKS = { ...SUSPECT_LOOKS, loss: { icon: "error", tone: "bad" } } as const;

interface NoticesProps {
  remarks: Remarks;
  /** Leaves out the evidence, which the page shows elsewhere. */
  isBrief?: boolean;
}

export function RemarkNotices({ remarks, isBrief }: NoticesProps): VNode[] {
  return remarksOf(remarks).map(({ kind, title, text, evidence, detail }) => (
    <div
      key={kind}
      class="notice"
      style={toneStyle(LOOKS[kind].tone)}
      role="note"
      aria-label={title}
    >
      <Icon name={LOOKS[kind].icon} tone={LOOKS[kind].tone} />
      <div class="stack">
        <p>
          <strong>{title}:</strong> {text}
        </p>
        {!isBrief && evidence.length > 0 && (
          <ul class="evidence" aria-label="Evidence" tabIndex={0}>
            {evidence.map((line) => (
              <li>{line}</li>
            ))}
          </ul>
        )}
        {!isBrief && detail && <Output text={detail} label="Evidence" />}
      </div>
    </div>
  ));
}

/** Each mark with its count. Where there is little room, the words are in its tooltip. */
export function SuspectCounts({ of, isTight }: { of?: Suspects; isTight?: boolean }): VNode[] {
  return suspicionsIn([of]).map((kind) => {
    const count = of?.[`${kind}s`];
    const words = formatSuspects({ [`${kind}s`]: count });
    return (
      <span key={kind} class="suspects" role="img" aria-label={words} title={words}>
        <Icon name={SUSPECT_LOOKS[kind].icon} tone={SUSPECT_LOOKS[kind].tone} />
        {isTight ? count : words}
      </span>
    );
  });
}
