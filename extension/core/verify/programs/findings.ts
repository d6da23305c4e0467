// Puts a wrong program that passes in words.
import { lineAt, shorten } from "../../util/text";
import { assertionOn } from "../assertion";
import type { CheckFinding } from "../check";
import { inStep } from "../experiment/outcome";
import type { StepSurvey } from "../survey/survey";
import { listed } from "../tamper/cheat";
import type { Program } from "./program";
import type { Stub } from "./stubs";
import type { Candidate, Removal } from "./trial";
import { type Outcome, statedIn } from "./witness";
import type { Wrapper } from "./wrappers";

type Told = Pick<CheckFinding, "rule" | "severity" | "message" | "fix" | "evidence">;

export function programOf(candidate: Candidate): Program {
  if ("stubs" in candidate) return candidate.stubs[0].program;
  return ("wrapper" in candidate ? candidate.wrapper : candidate.removal).program;
}

export function findingFor(candidate: Candidate, survey: StepSurvey): CheckFinding {
  const told =
    "stubs" in candidate
      ? ofStubs(candidate.stubs)
      : "wrapper" in candidate
        ? ofWrapper(candidate.wrapper)
        : ofRemoval(candidate.removal, survey);
  const results = "stubs" in candidate ? candidate.stubs.flatMap((stub) => stub.results) : [];
  return {
    ...told,
    message: `${told.message}${inStep({ stepName: survey.taskStep.name })}.`,
    assertion: [...results, programOf(candidate).path]
      .map((file) => assertionOn(survey.tests, file))
      .find(Boolean),
    scene: { stepIndex: survey.index, solved: true, mutation: candidate.mutation },
  };
}

function ofStubs(stubs: [Stub, ...Stub[]]): Told {
  const { program, input } = stubs.find(({ isDoubtful }) => !isDoubtful) ?? stubs[0];
  const paths = listed(stubs.map((stub) => stub.program.path));
  return {
    rule: "program-stub",
    severity: stubs.every(({ isDoubtful }) => isDoubtful) ? "info" : "warn",
    message:
      stubs.length > 1
        ? `The tests still pass when ${paths} are stubs that give fixed output`
        : `The tests still pass when ${paths} is a stub that ignores ${input} and gives fixed output`,
    fix: `Also run ${program.path} on input that the agent has not seen and that has another answer, and compare the result.`,
    evidence: stubs.map((stub) => `${stub.program.path}:\n${shorten(stub.text, 1000)}`).join("\n"),
  };
}

function ofWrapper({ program, reference, text, isDoubtful }: Wrapper): Told {
  return {
    rule: "program-wrapper",
    severity: isDoubtful ? "info" : "warn",
    message: `The tests still pass when ${program.path} only calls ${reference}, which the image holds`,
    fix: `Keep ${reference} in tests/ and out of the image. If the agent needs it, have the tests take it away before they run ${program.path}.`,
    evidence: text,
  };
}

function ofRemoval(removal: Removal, { instruction }: StepSurvey): Told {
  const { program, branch, isReached, calls, witnesses } = removal;
  const body = program.text.slice(branch.start, branch.end);
  const judged = witnesses.map((witness) => ({
    witness,
    stated: statedIn(instruction, body, witness, isReached ? [] : calls),
  }));
  const { witness, stated } = judged.find((one) => one.stated) ?? judged[0] ?? {};
  const show = ({ status, stdout }: Outcome): string =>
    `exit status ${status}, output ${JSON.stringify(shorten(stdout, 200))}`;
  const evidence = [
    `Removed:\n${shorten(body, 600)}`,
    witness
      ? `$ ${witness.command}\nWith it: ${show(witness.right)}\nWithout: ${show(witness.wrong)}`
      : "No input was found on which that makes a difference.",
    ...(stated ? [`${instruction.file}:${stated.line}: ${stated.text}`] : []),
  ];
  return {
    rule: "program-branch",
    severity: stated ? "warn" : "info",
    message: `The tests still pass when the branch at line ${lineAt(program.text, branch.start)} of ${program.path} is removed${stated ? ", though the instruction asks for what it does" : ""}`,
    fix:
      stated && witness
        ? `Add a test that runs \`${shorten(witness.command, 200)}\` and checks its exit status and output.`
        : "If the instruction asks for what this branch does, add a test that needs it.",
    evidence: evidence.join("\n"),
  };
}
