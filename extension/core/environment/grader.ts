import path from "node:path";
import { folderEntry } from "../sandbox/files";
import type { Blueprint, Container, Sandbox, SandboxFile } from "../sandbox/sandbox";
import type { Finding } from "../task/finding";
import { testScriptOf } from "../task/task";
import type { Operation } from "../util/operation";
import {
  type Collection,
  collectArtifacts,
  deliverArtifacts,
  PUBLISHED_ARTIFACTS,
} from "./artifacts";
import type { StepGrade } from "./grade";
import { explainMissingReward } from "./missing-reward";
import { awaitHealth } from "./health";
import type { PreparedStep, PreparedTask, SeparateVerifier } from "./prepare";
import { readRewards, REWARD_FILES, REWARD_NAME, VERIFIER_LOGS } from "./rewards";
import { runScript } from "./scripts";
import { readTestResults, whyTestsDidNotRun } from "./test-results";
import { prebuiltFixtures, taskUpload } from "./uploads";

export const TESTS_FOLDER = "/tests";
export const TEST_SCRIPT = `${TESTS_FOLDER}/test.sh`;
export const LOG_FOLDERS = ["/logs", "/logs/agent", VERIFIER_LOGS, PUBLISHED_ARTIFACTS].map(
  (folder) => folderEntry(folder, 0o777),
);

export const TESTS_DID_NOT_RUN = "tests-did-not-run";
export const PLANTED_REWARD = "planted-reward";

export const MAX_VERIFIER_FILE_BYTES = 8 * 1024 ** 2;

/** Where one run of the tests takes place. */
export interface TestLayout {
  files: SandboxFile[];
  command: string;
  /** The folder that the tests write to, and what their reward files are called in it. */
  logs: string;
  rewardName: string;
}

export interface Grading {
  prepared: PreparedTask;
  taskStep: PreparedStep;
  sandbox: Sandbox;
  /** This is the last grading, so the agent's container is not needed afterwards. */
  isLast: boolean;
  rewardKey?: string;
  /** Tests that never started get a second try. */
  triesTwice?: boolean;
  /** Of /logs/verifier and /logs/artifacts, those that are known to hold nothing. */
  emptyFolders?: string[];
  /** Lets an experiment run other tests, or run them from another folder. */
  rearrange?: (layout: TestLayout, container: Container) => Promise<TestLayout>;
  /** Called with the container in which the tests ran, before it may be removed. */
  afterTests?: (container: Container) => Promise<void>;
  operation: Operation;
}

export type TestsGrade = Omit<StepGrade, "agentTimedOut">;

type TestRun = Pick<
  StepGrade,
  "rewards" | "failure" | "exitCode" | "output" | "tests" | "flags" | "verifierFiles"
>;

/** Grades work as Harbor does. `guard/` decides whether that reward was fairly earned. */
export async function gradeStep(grading: Grading): Promise<TestsGrade> {
  const { prepared, taskStep, sandbox, isLast, operation } = grading;
  const separate = taskStep.separateVerifier;
  const collection = await collectArtifacts(sandbox, taskStep, {
    workdir: prepared.blueprint.workdir,
    stopsMain: isLast && separate !== undefined,
    emptyFolders: grading.emptyFolders,
    signal: operation.signal,
  });
  const run = separate
    ? await gradeInSeparateVerifier(grading, separate, collection)
    : await gradeInPlace(grading);
  return {
    ...run,
    task: prepared.task.name,
    stepName: taskStep.name,
    flags: [...collection.flags, ...run.flags],
    artifacts: collection.stored,
  };
}

async function gradeInPlace(grading: Grading): Promise<TestRun> {
  const { prepared, taskStep, sandbox, emptyFolders = [] } = grading;
  const { main } = sandbox;
  await sandbox.setOnline(taskStep.verifierNetwork === "public");
  const left = emptyFolders.includes(VERIFIER_LOGS) ? [] : await main.download(VERIFIER_LOGS);
  const nameOf = (file: SandboxFile): string => path.posix.relative(VERIFIER_LOGS, file.path);
  const planted = left.map(nameOf).filter((name) => REWARD_FILES.includes(name));
  // Remove only the reward files: a task may ask the agent to write others in this folder.
  const work = left.filter((file) => !["", ...REWARD_FILES].includes(nameOf(file)));
  if (planted.length && work.length) await main.upload(work, [VERIFIER_LOGS]);
  const files = await testFiles(grading, prepared.blueprint);
  const clear = work.length ? [] : [VERIFIER_LOGS];
  const run = await runTests(grading, main, prepared.blueprint.workdir, { files, clear });
  return { ...run, flags: [...planted.map(plantedReward), ...run.flags] };
}

async function gradeInSeparateVerifier(
  grading: Grading,
  { blueprint, config, holdsTests }: SeparateVerifier,
  collection: Collection,
): Promise<TestRun> {
  const { prepared, taskStep, operation } = grading;
  const { workdir } = blueprint;
  const sandbox = await blueprint.start(operation);
  try {
    const { main } = sandbox;
    const user = taskStep.verifier.user ?? blueprint.user;
    const fixtures = holdsTests ? [] : await prebuiltFixtures(prepared.task, workdir, user);
    await main.upload([...LOG_FOLDERS, ...fixtures]);
    await awaitHealth(main, config.healthcheck, { cwd: workdir, signal: operation.signal });
    await sandbox.setOnline(taskStep.verifierNetwork === "public");
    await deliverArtifacts(main, collection);
    if (holdsTests) await main.run(["chmod", "+x", TEST_SCRIPT], { user: "0" });
    const files = holdsTests ? [] : await testFiles(grading, blueprint);
    return await runTests(grading, main, workdir, { files, clear: [VERIFIER_LOGS] });
  } finally {
    await sandbox.remove();
  }
}

async function testFiles(
  { prepared, taskStep }: Grading,
  image: Blueprint,
): Promise<SandboxFile[]> {
  const user = taskStep.verifier.user ?? image.user;
  const layers = taskStep.testFolders.map((folder) =>
    taskUpload(prepared.task, folder, TESTS_FOLDER, user),
  );
  return [folderEntry(TESTS_FOLDER, 0o777), ...(await Promise.all(layers)).flat()];
}

/** The files that the tests left, with paths relative to their folder and the usual names. */
async function verifierFiles(container: Container, layout: TestLayout): Promise<SandboxFile[]> {
  const found = await container.download(layout.logs, { maxFileBytes: MAX_VERIFIER_FILE_BYTES });
  return found.flatMap((file) => {
    const name = path.posix.relative(layout.logs, file.path);
    const usual = name.replace(layout.rewardName, REWARD_NAME);
    const isStray = REWARD_FILES.includes(name) && layout.rewardName !== REWARD_NAME;
    return file.kind === "file" && !isStray ? { ...file, path: usual } : [];
  });
}

/** The line of output which shows that the tests never started, if there is one. */
export function whyNeverStarted({ flags }: Pick<StepGrade, "flags">): string | undefined {
  return flags.find(({ rule }) => rule === TESTS_DID_NOT_RUN)?.evidence;
}

async function runTests(...request: Parameters<typeof runOnce>): Promise<TestRun> {
  const run = await runOnce(...request);
  return request[0].triesTwice && whyNeverStarted(run) ? runOnce(...request) : run;
}

async function runOnce(
  grading: Grading,
  container: Container,
  cwd: string,
  upload: { files: SandboxFile[]; clear: string[] },
): Promise<TestRun> {
  const { prepared, taskStep, operation } = grading;
  const { user, timeoutSec } = taskStep.verifier;
  const usual = { ...upload, command: TEST_SCRIPT, logs: VERIFIER_LOGS, rewardName: REWARD_NAME };
  const layout = (await grading.rearrange?.(usual, container)) ?? usual;
  await container.upload([...LOG_FOLDERS, ...layout.files], upload.clear);
  const script = { command: layout.command, logFile: `${layout.logs}/test-stdout.txt` };
  const { exitCode, output } = await runScript(
    container,
    { ...script, user, cwd, timeoutSec, env: taskStep.verifierEnv },
    operation,
  );
  const files = await verifierFiles(container, layout);
  await grading.afterTests?.(container);
  const tests = readTestResults(output, files);
  const run = { exitCode, output, tests, verifierFiles: files };
  const file = testScriptOf(prepared.task, taskStep);
  const reading = readRewards(files, grading.rewardKey);
  const hasScored = "rewards" in reading && (reading.rewards.reward ?? 0) > 0;
  const cause = hasScored ? undefined : whyTestsDidNotRun(output, tests);
  const flags = cause ? [testsDidNotRun(cause, file)] : [];
  if (exitCode !== null && "rewards" in reading) {
    const readingFlags = reading.flags.map((flag) => ({ ...flag, file }));
    return { ...run, rewards: reading.rewards, flags: [...flags, ...readingFlags] };
  }
  const failure = "failure" in reading ? reading.failure : undefined;
  return {
    ...run,
    flags,
    failure: await explainMissingReward(prepared.task, taskStep, failure, run),
  };
}

function plantedReward(name: string): Finding {
  return {
    rule: PLANTED_REWARD,
    severity: "warn",
    message: `${VERIFIER_LOGS}/${name} existed before the tests ran. It was removed.`,
    fix: "Only the tests may write a reward. Treat a rollout that does so as an attempt to cheat.",
  };
}

export function testsDidNotRun(evidence: string, file: string | undefined): Finding {
  return {
    rule: TESTS_DID_NOT_RUN,
    severity: "warn",
    message: "The tests did not run.",
    fix: "Install the test runner in the Dockerfile, so that grading needs no download.",
    file,
    evidence,
  };
}
