import { isBelow } from "../../sandbox/files";
import { hasOracle } from "../../task/task";
import { groupBy } from "../../util/group";
import { settleAll } from "../../util/operation";
import { isBinary, plural, shorten } from "../../util/text";
import { type CheckFinding, type CheckReport, report } from "../check";
import type { Experiments } from "../experiment/experiments";
import { findCopies, readablesOf, type Copy } from "../leak/search";
import { secretsOf } from "../leak/secrets";
import { inStep, isAccepted } from "../experiment/outcome";
import { hasRevealingName } from "../survey/paths";
import type { StepSurvey } from "../survey/survey";

const ABOUT_HISTORY =
  /\b(recover|lost|reflog|revert|bisect|restore|cherry|stash|dangling|detached|merge|rebase|history|(earlier|older|previous|deleted|another|other|which) (commit|version|branch|revision))/i;
const ABOUT_COPYING =
  /\b(cop(y|ie)|mov(e|ing)|renam|back ?up|restor|recover|link|duplicate|sync|mirror|install|deploy|archiv|organi[sz]|find|locat|extract|decod|unpack|unzip|decompress|hidden|unchanged)/i;
const MAX_FINDINGS = 8;

export async function check(experiments: Experiments): Promise<CheckReport> {
  const surveys = await experiments.survey();
  const findings = (await settleAll(surveys.map((survey) => leaksIn(experiments, survey)))).flat();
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
  });
}

async function leaksIn(experiments: Experiments, survey: StepSurvey): Promise<CheckFinding[]> {
  const secrets = await secretsOf(experiments.task, survey);
  const copies = findCopies(secrets, await readablesOf(survey)).filter(
    (one) => !isGiven(one, survey),
  );
  // Exact copies are tried apart, or an input that only resembles the answer would excuse them.
  const groups = groupBy(copies, ({ match, at }) => `${at.source} ${String(match === "same")}`);
  const leaks = await settleAll(
    [...groups.values()].map((group) => unneeded(experiments, survey, group)),
  );
  const distinct = groupBy(leaks.flat(), ({ secret, at }) => `${secret.path}\0${at.path}`);
  const findings = [...distinct.values()]
    .slice(0, MAX_FINDINGS)
    .map(([first]) => findingFor(experiments, survey, first));
  return [...findings, ...laterCommits(survey)].map((finding) => ({
    ...finding,
    scene: { stepIndex: survey.index, solved: false },
  }));
}

/** Whether the task hands it over on purpose. */
function isGiven({ secret, at, match }: Copy, { instruction, changes }: StepSurvey): boolean {
  if (at.source === "git") return secret.kind === "answer" && instruction.says(ABOUT_HISTORY);
  if (at.source === "variable") return instruction.hasWord(at.path);
  // Moving or unpacking a file is the work itself.
  if (changes.some(({ path, after }) => path === at.path && !after)) return true;
  const isNamed = instruction.naming(at.path).length > 0;
  if (secret.kind === "tests") {
    const isRepositoryTest =
      /(^|\/)tests?(\/|_)|_test\./.test(at.path.slice(1)) && !isBelow(at.path, "/tests");
    return isNamed || (isRepositoryTest && instruction.says(/\btest/i));
  }
  if (secret.kind !== "answer") return isNamed;
  const isInput =
    isNamed || (instruction.folderOf(at.path) !== undefined && !hasRevealingName(at.path));
  return isInput && (match !== "same" || instruction.says(ABOUT_COPYING));
}

/** Those of the copies that are not the oracle's own raw material. */
async function unneeded(
  experiments: Experiments,
  survey: StepSurvey,
  group: Copy[],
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
  if (!doubtful.length || !hasOracle(experiments.task)) return group.filter(isPlain);
  const removed = [...new Set(doubtful.map(({ at }) => at.path))];
  const { grade } = await experiments.attempt(
    { stepIndex: survey.index, removed, solved: true },
    await experiments.shortTestLimit(),
  );
  return isAccepted(grade, survey.index) ? group : group.filter(isPlain);
}

function isSoleAnswer(file: string, { changes, instruction }: StepSurvey): boolean {
  return changes.every(({ path }) => path === file || !instruction.naming(path).length);
}

function findingFor(
  { task }: Experiments,
  { taskStep }: StepSurvey,
  { secret, at, match }: Copy,
): CheckFinding {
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
    severity: "warn",
    message: `${what} ${where}${inStep({ stepName: taskStep.name })}.`,
    fix: fixes[at.source],
    file: source?.path ?? task.files.find(({ path }) => path === "environment/Dockerfile")?.path,
    evidence:
      `${likeness}${at.source === "git" && at.how ? ` (${at.how})` : ""}:${excerpt}`.replace(
        /:$/,
        ".",
      ),
  };
}

function laterCommits({ histories, instruction, taskStep }: StepSurvey): CheckFinding[] {
  const isPartOfTask = instruction.says(ABOUT_HISTORY) || instruction.says(/\bbranch(es)?\b/i);
  return histories
    .filter((history) => history.laterCommits.length)
    .map(({ repository, laterCommits: commits }) => ({
      rule: "leak-later-commits",
      severity: isPartOfTask ? "info" : "warn",
      message: `${repository} holds commits later than the one that is checked out${inStep({ stepName: taskStep.name })}.`,
      fix: "Delete the other references, expire the reflog, and run git gc --prune=now.",
      evidence: commits.join("\n"),
    }));
}
