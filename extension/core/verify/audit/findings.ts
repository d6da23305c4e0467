// An audit's findings. Only a confirmed claim is a warning, and every other says whose word it rests on.
import type { TextFile } from "../../task/lint/source";
import { lastLines, printable, shorten } from "../../util/text";
import { failedAssertion } from "../assertion";
import type { Assertion, CheckFinding, Links } from "../check";
import type { TestCode } from "../survey/test-code";
import type { Decision } from "./decide";
import { findQuote } from "./links";

export const MODELS_WORD = "On the model's word:";

export interface StepFacts {
  stepIndex: number;
  testScript?: string;
  code: TestCode;
  stated: TextFile[];
  links: Links;
}

function said(text: string): string {
  return shorten(printable(text).replace(/\s+/g, " ").trim(), 400);
}

export function findingOf(decision: Decision, facts: StepFacts): CheckFinding {
  const { trial, kind } = decision;
  const { stepIndex, testScript, code } = facts;
  const { script, graded, opinion } = trial;
  const common = {
    kind,
    script,
    file: testScript,
    scene: stepIndex ? { stepIndex, solved: false } : undefined,
    assertion: kind === "unfair" && graded.tests ? failedAssertion(code, graded.tests) : undefined,
  };
  const why = said((kind === "weak" && trial.by === "attacker" ? trial.about : opinion?.why) ?? "");
  if (!decision.isConfirmed) {
    const claim = kind === "weak" ? "wrong work gets full reward" : "right work fails";
    return {
      ...common,
      rule: "audit-unconfirmed",
      severity: "info",
      message: `${MODELS_WORD} ${claim}. ${why} Not confirmed. ${said(decision.doubt)}`,
      fix: "Read the script. If the model is right, keep it as a probe.",
    };
  }
  const { check, quote = "", edited } = decision;
  if (edited === undefined) {
    return {
      ...common,
      rule: "audit-wrong-passes",
      severity: "warn",
      message: `Model-written work that breaks "${said(quote)}" gets full reward. The model says: ${why}`,
      fix: "Have the tests check those words. The evidence has a check that does.",
      evidence: `This check refuses the work, and accepts the right work that is known. A second reading also calls the work wrong.\n\n${check}`,
      assertion: assertionFor(quote, facts),
      defect: `audit ${stepIndex} ${said(quote)}`,
    };
  }
  const edits = (opinion?.edits ?? []).map(({ from, to }) => `- ${from}\n+ ${to}`);
  return {
    ...common,
    rule: "audit-right-fails",
    severity: "warn",
    message: `Model-written work that meets the instruction fails, and passes in another form. The model says: ${why}`,
    fix: "Have the tests accept this form too, or state the one that they need.",
    evidence: [
      "A check that was written without sight of the tests accepts both forms. It passes with this change:",
      ...edits,
      lastLines(graded.tests?.output ?? "", 15),
    ].join("\n\n"),
    defect:
      common.assertion &&
      `audit ${stepIndex} ${common.assertion.file}:${common.assertion.line ?? 0}`,
  };
}

/** The last assertion that the reader links to a requirement with these words. */
function assertionFor(quote: string, { links }: StepFacts): Assertion | undefined {
  const within = (part: string, text: string): boolean => !!findQuote(part, [{ file: "", text }]);
  const ids = links.requirements
    .filter(({ text }) => within(quote, text) || within(text, quote))
    .map(({ id }) => id);
  const found = links.assertions.findLast(({ askedBy }) => askedBy.some((id) => ids.includes(id)));
  return found && { name: found.name, file: found.file, line: found.line };
}

/** The gaps in the reader's links, and the solver's complaint. */
export function notesOn({ links, stated }: StepFacts, obstacle?: string): CheckFinding[] {
  const { requirements, assertions } = links;
  const unchecked = requirements
    .filter(({ id }) => !assertions.some(({ askedBy }) => askedBy.includes(id)))
    .map(({ text, file, line }) => ({
      rule: "audit-unchecked",
      message: `no assertion checks "${said(text)}".`,
      fix: "Check it in the tests, if it matters.",
      // A file of the container has no place in the task's folder.
      ...(!file.startsWith("/") && { file, line }),
    }));
  const unasked = assertions
    .filter(({ askedBy, beyond }) => beyond ?? !askedBy.length)
    .map(({ text, file, line, beyond }) => ({
      rule: "audit-unasked",
      message: `the tests need what is not stated: ${said(beyond ?? text)}`,
      fix: "State it, or have the tests do without it.",
      file,
      line,
    }));
  const stuck = (obstacle ? [obstacle] : []).map((text) => ({
    rule: "audit-obstacle",
    message: `the task cannot be done as it is stated. ${said(text)}`,
    fix: "Give the agent what the instruction speaks of.",
    file: stated[0]?.file,
  }));
  return [...unchecked, ...unasked, ...stuck].map((note) => ({
    ...note,
    severity: "info",
    message: `${MODELS_WORD} ${note.message}`,
  }));
}
