import { plural } from "../../util/text";
import { noteRefusal } from "../catches/notes";
import { programInWords } from "../catches/wording";
import { type CheckFinding, type CheckReport, report, skipped } from "../check";
import type { Experiments } from "../experiment/experiments";
import { isAccepted } from "../experiment/outcome";
import type { Mutation } from "../mutants/mutation";
import { findingFor, programOf } from "../programs/findings";
import { printedAnswer } from "../programs/printed";
import { programsOf } from "../programs/program";
import { type Candidate, tryPrograms, write } from "../programs/trial";
import type { StepSurvey } from "../survey/survey";

export async function check(experiments: Experiments): Promise<CheckReport> {
  const reference = await experiments.reference();
  if (!reference) return skipped("The task has no oracle.");
  const findings: CheckFinding[] = [];
  const graded: Candidate[] = [];
  let branches = 0;
  for (const survey of await experiments.survey()) {
    const printed = reference.origin === "oracle" && printedAnswer(survey);
    if (printed) findings.push(printed);
    // A service has read its program already, so a change to the file would show nothing.
    const programs = survey.services.length ? [] : programsOf(survey);
    if (!programs.length) continue;
    const trial = await experiments.inScenario(
      { stepIndex: survey.index, solved: true },
      ({ environment }) => tryPrograms(experiments, environment, survey, programs),
      { ...(await experiments.shortTestLimit()), trackChanges: true },
    );
    findings.push(...(await confirm(experiments, survey, trial.candidates)));
    graded.push(...trial.candidates.filter(({ passes }) => passes !== undefined));
    branches += trial.branches;
  }
  if (!graded.length) return report("There is no program to try.", { findings });

  const caught = graded.filter(({ passes }) => !passes).length;
  const removals = graded.filter((one) => "removal" in one).length;
  const ofBranches = branches
    ? ` Of the oracle's ${plural(branches, "branch", "branches")}, ${removals} could be tried by removal.`
    : "";
  // What is only a note may be another right program, so it does not count as wrong work.
  const wrong = caught + findings.filter((one) => one.scene && one.severity === "warn").length;
  return report(
    `The tests refused ${caught} of ${plural(graded.length, "altered program")}.${ofBranches}`,
    { findings, tried: wrong ? { wrong, caught } : undefined },
  );
}

/** Plays in fresh containers what passed the screening, until each program has its one finding. */
async function confirm(
  experiments: Experiments,
  survey: StepSurvey,
  candidates: Candidate[],
): Promise<CheckFinding[]> {
  const options = await experiments.shortTestLimit();
  const passes = async (mutation: Mutation): Promise<boolean> => {
    const scene = { stepIndex: survey.index, solved: true, mutation };
    const { grade, isVoid } = await experiments.attempt(scene, options);
    NOTE: {
      const played = candidates.find((candidate) => candidate.mutation === mutation);
      const work = played ? programInWords(played) : "the program is empty";
      noteRefusal(experiments, "programs", grade, work);
    }
    return isAccepted(grade, survey.index) && !isVoid;
  };
  const suspects = candidates
    .filter((candidate) => candidate.passes !== false)
    .map((candidate) => ({ candidate, finding: findingFor(candidate, survey) }))
    .sort((a, b) => Number(a.finding.severity === "info") - Number(b.finding.severity === "info"));
  const findings: CheckFinding[] = [];
  const told = new Set<string>();
  for (const { candidate, finding } of suspects) {
    const program = programOf(candidate);
    if (told.has(program.path)) continue;
    candidate.passes = await passes(candidate.mutation);
    if (!candidate.passes) continue;
    // Where an empty program passes too, the reference is not to blame.
    if ("wrapper" in candidate && (await passes(write(program, "")))) continue;
    findings.push(finding);
    for (const one of "stubs" in candidate ? candidate.stubs : [{ program }])
      told.add(one.program.path);
  }
  return findings;
}
