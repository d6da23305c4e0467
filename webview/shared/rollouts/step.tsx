import type { ComponentChildren, VNode } from "preact";
import type { StepView } from "../../../extension/core/runs/views/step-view";
import { formatCost, formatDuration, formatTokens } from "../../../extension/core/runs/wording";
import { visible } from "../format";
import { Icon, LookIcon } from "../ui/icon";
import { MARK_LOOKS, STEP_LOOKS } from "../looks";
import { Command, Marked, Output } from "../ui/output";
import { Markdown } from "../ui/markdown";
import { Facts, Notice } from "../ui/parts";
import type { StepRow } from "./step-row";

const SOURCES = { user: "Instruction", system: "System", agent: "Message" };

/** A step's number, status, first words and marks, as cells of a list's row. */
export function StepCells({ step }: { step: StepRow }): VNode {
  const isAgent = step.source === "agent";
  return (
    <>
      <span class="step-number muted figure">{step.number}</span>
      {isAgent ? (
        <LookIcon look={STEP_LOOKS[step.status]} />
      ) : (
        <Icon name={step.source === "user" ? "comment" : "gear"} label={SOURCES[step.source]} />
      )}
      <span class={`grow clipped ${isAgent && !step.copied ? "mono" : "muted"}`}>
        {step.copied && "(copied) "}
        <Marked text={visible(step.label)} />
      </span>
      {[...new Set(step.marks)].map((kind) => (
        <LookIcon key={kind} look={MARK_LOOKS[kind]} />
      ))}
    </>
  );
}

/** Without children, it is left out. */
function Block({ title, children }: { title: string; children: ComponentChildren }): VNode | null {
  if (!children) return null;
  return (
    <div class="block">
      <h3>{title}</h3>
      {children}
    </div>
  );
}

function Printed({ title, text }: { title: string; text: string }): VNode {
  return (
    <Block title={title}>
      {text.trim() ? (
        <Output text={text} label={title} />
      ) : (
        <p class="muted">Nothing was printed.</p>
      )}
    </Block>
  );
}

const withExit = (title: string, code: number | null): string =>
  code === null ? title : `${title} · exit ${code}`;

/** What a harness let through, beside what the policy asked for and saw. */
function Harnessed({ step }: { step: StepView }): VNode {
  const { ran, raw, interventions = [] } = step.harness ?? {};
  const command = ran && (typeof ran.command === "string" ? ran.command : JSON.stringify(ran));
  const isChanged = interventions.some(({ kind }) => kind === "changed-action");
  return (
    <>
      <Block title="What ran in its place">
        {isChanged && command && <Command text={command} />}
      </Block>
      <div class="columns">
        {raw ? (
          <Printed title={withExit("Raw", raw.exitCode)} text={raw.output} />
        ) : (
          <Block title="Raw">
            <p class="muted">It was blocked, so nothing ran.</p>
          </Block>
        )}
        <Printed title={withExit("Shown", step.exitCode)} text={step.output} />
      </div>
    </>
  );
}

export function StepDetail({ step }: { step: StepView }): VNode {
  const { promptTokens, completionTokens, seconds, policySeconds, costUsd, harness } = step;
  const hasTokens = promptTokens !== null || completionTokens !== null;
  return (
    <div class="stack">
      <Facts
        facts={{
          Exit: step.exitCode,
          Took: seconds !== null && formatDuration(seconds),
          Thought:
            policySeconds !== null &&
            (hasTokens || policySeconds >= 1) &&
            formatDuration(policySeconds),
          Tokens:
            hasTokens && `${formatTokens(promptTokens)} in, ${formatTokens(completionTokens)} out`,
          Cost: costUsd !== null && formatCost(costUsd),
          Leg: step.leg > 0 && step.leg + 1,
        }}
      />
      {step.copied && (
        <Notice tone="muted">
          This step repeats earlier history, and is left out of the totals.
        </Notice>
      )}
      {step.marks.map(({ kind, message }) => (
        <Notice tone={MARK_LOOKS[kind].tone}>
          <p>
            <strong>{MARK_LOOKS[kind].text}.</strong> {message}
          </p>
        </Notice>
      ))}
      <Block title="Reasoning">{step.reasoning && <Markdown text={step.reasoning} />}</Block>
      <Block title={SOURCES[step.source]}>{step.message && <Markdown text={step.message} />}</Block>
      <Block title="Command">{step.command && <Command text={step.command} />}</Block>
      {step.submits && (
        <p>The agent {harness?.ran === null ? "tried to submit" : "submitted"} its work.</p>
      )}
      {harness?.interventions.length ? (
        <Harnessed step={step} />
      ) : (
        (step.command ?? step.output) && <Printed title="Output" text={step.output} />
      )}
    </div>
  );
}
