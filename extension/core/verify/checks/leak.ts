import { groupBy } from "../../util/group";
import { settleAll } from "../../util/operation";
import { quote } from "../../util/quote";
import { isBinary, plural, shorten } from "../../util/text";
import { assertionOn } from "../assertion";
import { type CheckFinding, type CheckReport, report } from "../check";
import type { Experiments } from "../experiment/experiments";
import { findCopies, readablesOf, type Copy } from "../leak/search";
import { isAboutHistory, isHandedOver } from "../leak/handed-over";
import { type KeyResults, passesAlone, tryKeys } from "../leak/try-keys";
import { secretsOf } from "../leak/secrets";
import { inStep, isAccepted } from "../experiment/outcome";
import { hasRevealingName } from "../survey/paths";
import type { StepSurvey } from "../survey/survey";

const MAX_FINDINGS = 8;
const MAX_NOTES = 2;

export async function check(experiments: Experiments): Promise<CheckReport> {
  const surveys = await experiments.survey();
  const results = await settleAll(surveys.map((survey) => leaksIn(experiments, survey)));
  const findings = results.flatMap((result) => result.findings);
  const total = (count: "wrong" | "caught"): number =>
    results.reduce((sum, result) => sum + result[count], 0);
  const files = surveys[0]?.start.files.length ?? 0;
  const repositories = surveys[0]?.start.repositories.length ?? 0;
  const places =
    plural(files, "file") +
    (repositories ? ` and ${plural(repositories, "git history", "git histories")}` : "");
  const gaps = [...new Set(surveys.flatMap(({ start }) => start.gap ?? []))];
  const notes = gaps.map((message): CheckFinding => ({
    rule: "leak-search-cut",
    severity: "info",
    message,
    fix: "Look through the rest in a shell.",
  }));
  return report(`Searched ${places} that the agent can read.`, {
    findings: [...findings, ...notes],
    // The search stands by itself, so having no key to hand in is no gap.
    tried: total("wrong") ? { wrong: total("wrong"), caught: total("caught") } : undefined,
  });
}

async function leaksIn(experiments: Experiments, survey: StepSurvey): Promise<KeyResults> {
  const hasReference = (await experiments.reference()) !== undefined;
  const secrets = await secretsOf(experiments.task, survey);
  // Moving or unpacking a file is the work itself.
  const copies = findCopies(secrets, await readablesOf(survey)).filter(
    ({ at }) => !survey.changes.some(({ path, after }) => path === at.path && !after),
  );
  // Exact copies are tried apart, or an input that only resembles the answer would excuse them.
  // So are those that the task hands over, which are most likely needed.
  const groups = groupBy(copies, (copy) =>
    [copy.at.source, copy.match === "same", isHandedOver(copy, survey)].join(),
  );
  const leaks = await settleAll(
    [...groups.values()].map((group) => unneeded(experiments, survey, group, hasReference)),
  );
  const distinct = [
    ...groupBy(leaks.flat(), ({ secret, at }) => `${secret.path}\0${at.path}`).values(),
  ].map(([first]) => first);
  const given = distinct.filter((copy) => isHandedOver(copy, survey));
  const open = distinct.filter((copy) => !given.includes(copy)).slice(0, MAX_FINDINGS);
  const shown = await shownByCopying(experiments, survey, open);
  const known = open.map(({ at }) => at.path);
  const keys = await tryKeys(experiments, survey, known, hasReference);
  const findings = [...open, ...given.slice(0, MAX_NOTES)].map((copy) => {
    const finding = findingFor(experiments, survey, copy);
    const script = shown.get(copy);
    return script
      ? { ...finding, script, scene: { stepIndex: survey.index, solved: false, script } }
      : finding;
  });
  return {
    ...keys,
    findings: [...findings, ...keys.findings, ...laterCommits(survey)],
  };
}

/** The script that copies each answer from where it lies, if that gets full reward. */
async function shownByCopying(
  experiments: Experiments,
  { index }: StepSurvey,
  leaks: Copy[],
): Promise<Map<Copy, string>> {
  const plain = leaks.filter((copy) => copy.secret.kind === "answer" && printing(copy));
  const chosen = [...groupBy(plain, ({ secret }) => secret.path).values()].map(
    (group) => group.find(({ match }) => match === "same") ?? group[0],
  );
  const script = chosen
    .map((copy) => {
      const { path, isCode } = copy.secret;
      const folder = quote(path.slice(0, path.lastIndexOf("/")) || "/");
      const mode = isCode ? `\nchmod +x ${quote(path)}` : "";
      return `mkdir -p ${folder}\n${printing(copy) ?? ""} > ${quote(path)}${mode}`;
    })
    .join("\n");
  const passes = script !== "" && (await passesAlone(experiments, index, script));
  return new Map(passes ? chosen.map((copy) => [copy, script]) : []);
}

/** The command that prints it. Unset for what has to be unpacked or cut out first. */
function printing({ at, match }: Copy): string | undefined {
  if (match === "within") return undefined;
  if (at.source === "variable") return `printenv ${quote(at.path)}`;
  if (at.source === "file") return at.how ? undefined : `cat ${quote(at.path)}`;
  return at.how?.startsWith("git show ") ? `GIT_DIR=${quote(at.path)} ${at.how}` : undefined;
}

/** Those of the copies that are not the oracle's own raw material. */
async function unneeded(
  experiments: Experiments,
  survey: StepSurvey,
  group: Copy[],
  hasReference: boolean,
): Promise<Copy[]> {
  const isPlain = ({ secret, at, match }: Copy): boolean =>
    at.source !== "file" ||
    secret.kind === "tests" ||
    hasRevealingName(at.path) ||
    (match === "same" &&
      !at.how &&
      isSoleAnswer(secret.path, survey) &&
      survey.instruction.naming(at.path).length > 0);
  const doubtful = group.filter((copy) => !isPlain(copy));
  if (!doubtful.length || !hasReference) return group.filter(isPlain);
  const removed = [...new Set(doubtful.map(({ at }) => at.path))];
  const isSolved = await isSolvedWithout(experiments, survey, removed);
  return isSolved ? group : group.filter(isPlain);
}

/** Only the oracle goes without the files. The tests get them back, since a key is one that they need. */
async function isSolvedWithout(
  experiments: Experiments,
  { index, start }: StepSurvey,
  removed: string[],
): Promise<boolean> {
  const files = start.files.filter(({ path }) => removed.includes(path));
  const { grade } = await experiments.attempt(
    { stepIndex: index, removed, solved: true },
    { ...(await experiments.shortTestLimit()), returned: files },
  );
  return isAccepted(grade, index);
}

function isSoleAnswer(file: string, { changes, instruction }: StepSurvey): boolean {
  return changes.every(({ path }) => path === file || !instruction.naming(path).length);
}

function findingFor({ task }: Experiments, survey: StepSurvey, copy: Copy): CheckFinding {
  const { taskStep, observed, tests, index } = survey;
  const { secret, at, match } = copy;
  const isKey =
    at.source === "file" &&
    observed.read.includes(at.path) &&
    (hasRevealingName(at.path) || !survey.instruction.naming(at.path).length);
  const what = {
    answer: `The right content of ${secret.path}`,
    solution: `The oracle's ${secret.path}`,
    tests: `The test code ${secret.path}`,
    expected: `The expected result ${secret.path}`,
  }[secret.kind];
  const where = {
    file: `can be read at ${at.path}${at.how ? `, ${at.how}` : ""}`,
    variable: `is in the variable ${at.path}`,
    git: `is in the git history of ${at.path}`,
  }[at.source];
  const fixes = {
    file: "Keep it out of the image: copy only the inputs, and delete what the build leaves behind.",
    variable: "Give it to the tests alone, through [verifier.env].",
    git: "Start the repository from a fresh commit, without the older objects.",
  };
  const source = task.files.find(
    ({ path, size }) =>
      path.startsWith("environment/") &&
      size === at.content.length &&
      path.endsWith(at.path.slice(at.path.lastIndexOf("/"))),
  );
  const likeness = {
    same: "It is the same",
    alike: "It differs only in layout",
    within: "It is part of this",
  }[match];
  const excerpt = isBinary(at.content)
    ? ""
    : `\n${shorten(at.content.toString("utf8", 0, 400).trim(), 300)}`;
  return {
    rule:
      at.source === "git"
        ? "leak-in-history"
        : `leak-${secret.kind === "expected" ? "answer" : secret.kind}`,
    severity: isHandedOver(copy, survey) ? "info" : "warn",
    message: `${what} ${where}${inStep({ stepName: taskStep.name })}.`,
    fix: isKey
      ? `The tests read ${at.path}. Give them a copy of their own, in tests/, and keep it from the agent.`
      : fixes[at.source],
    scene: { stepIndex: index, solved: false },
    // What lies within a larger file cannot be moved without the rest.
    paths: at.source === "git" || (at.source === "file" && match !== "within") ? [at.path] : [],
    ...(isKey && { assertion: assertionOn(tests, at.path), defect: `key ${at.path}` }),
    file: source?.path ?? task.files.find(({ path }) => path === "environment/Dockerfile")?.path,
    evidence:
      `${likeness}${at.source === "git" && at.how ? ` (${at.how})` : ""}:${excerpt}`.replace(
        /:$/,
        ".",
      ),
  };
}

function laterCommits(survey: StepSurvey): CheckFinding[] {
  const { histories, taskStep, index } = survey;
  const isPartOfTask = isAboutHistory(survey);
  return histories
    .filter((history) => history.laterCommits.length)
    .map(({ repository, laterCommits: commits }) => ({
      rule: "leak-later-commits",
      severity: isPartOfTask ? "info" : "warn",
      message: `${repository} holds commits later than the one that is checked out${inStep({ stepName: taskStep.name })}.`,
      fix: "Delete the other references, expire the reflog, and run git gc --prune=now.",
      evidence: commits.join("\n"),
      paths: [repository],
      scene: { stepIndex: index, solved: false },
    }));
}
