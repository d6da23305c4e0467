import path from "node:path";
import { folderEntry, isBelow } from "../sandbox/files";
import type { Container, Sandbox, SandboxFile } from "../sandbox/sandbox";
import type { Finding } from "../task/finding";
import { testScriptOf } from "../task/task";
import type { Operation } from "../workspace/operation";
import { type Collection, collectArtifacts, PUBLISHED_ARTIFACTS } from "./artifacts";
import type { LegGrade } from "./grade";
import { explainMissingReward } from "./missing-reward";
import { awaitHealth } from "./health";
import type { PreparedPart, PreparedTask, SeparateVerifier } from "./prepare";
import { readRewards, REWARD_FILES, VERIFIER_LOGS } from "./rewards";
import { runScript } from "./scripts";
import { readTestResults, whyTestsDidNotRun } from "./test-results";
import { prebuiltFixtures, taskUpload } from "./uploads";

export const TESTS_FOLDER = "/tests";
export const LOG_FOLDERS = ["/logs", "/logs/agent", VERIFIER_LOGS, PUBLISHED_ARTIFACTS].map(
  (folder) => folderEntry(folder, 0o777),
);

const MAX_VERIFIER_FILE_BYTES = 8 * 1024 ** 2;

export interface Grading {
  prepared: PreparedTask;
  part: PreparedPart;
  sandbox: Sandbox;
  /** The agent's container is needed no more. */
  isLast: boolean;
  operation: Operation;
}

type TestRun = Pick<
  LegGrade,
  "rewards" | "failure" | "exitCode" | "output" | "tests" | "flags" | "verifierFiles"
>;

/** The one way in which work is graded. */
export async function gradePart(grading: Grading): Promise<Omit<LegGrade, "agentTimedOut">> {
  const { prepared, part, sandbox, isLast, operation } = grading;
  const separate = part.separateVerifier;
  const collection = await collectArtifacts(sandbox, part, {
    workdir: prepared.blueprint.workdir,
    stopsMain: isLast && separate !== undefined,
    signal: operation.signal,
  });
  const run = separate
    ? await gradeApart(grading, separate, collection)
    : await gradeInPlace(grading);
  return {
    ...run,
    task: prepared.task.name,
    part: part.name,
    flags: [...collection.flags, ...run.flags],
    artifacts: collection.stored,
  };
}

async function gradeInPlace(grading: Grading): Promise<TestRun> {
  const { prepared, part, sandbox } = grading;
  const { main } = sandbox;
  await sandbox.setOnline(part.verifierNetwork === "public");
  const planted = await verifierFiles(main, 0);
  // Both folders are emptied, since the agent may have put a reward or a conftest.py there.
  const files = [...(prepared.imageTests ?? []), ...(await testFiles(grading))];
  await main.upload([...LOG_FOLDERS, ...files], [VERIFIER_LOGS, TESTS_FOLDER]);
  const run = await runTests(grading, main, prepared.blueprint.workdir);
  const flags = planted.filter((file) => REWARD_FILES.includes(file.path)).map(plantedReward);
  return { ...run, flags: [...flags, ...run.flags] };
}

async function gradeApart(
  grading: Grading,
  { blueprint, config, holdsTests }: SeparateVerifier,
  collection: Collection,
): Promise<TestRun> {
  const { prepared, part, operation } = grading;
  const sandbox = await blueprint.start(operation);
  try {
    const { main } = sandbox;
    if (!holdsTests) await main.upload(await prebuiltFixtures(prepared.task, blueprint.workdir));
    await awaitHealth(main, config.healthcheck, {
      cwd: blueprint.workdir,
      signal: operation.signal,
    });
    await sandbox.setOnline(part.verifierNetwork === "public");
    const work = collection.atSource.map(withoutPrivileges);
    await main.upload([...LOG_FOLDERS, ...work], collection.folders);
    await main.upload(holdsTests ? [] : await testFiles(grading), [VERIFIER_LOGS]);
    // As under Harbor, tests that are not root may write beside an artifact.
    const parents = work
      .filter((file) => !collection.folders.some((folder) => isBelow(file.path, folder)))
      .map((file) => path.posix.dirname(file.path));
    const open = `chmod +x ${TESTS_FOLDER}/test.sh; for folder; do chmod a+rwx "$folder"; done`;
    await main.run(["sh", "-c", open, "sh", ...new Set(parents)], { user: "0" });
    return await runTests(grading, main, blueprint.workdir);
  } finally {
    await sandbox.remove();
  }
}

function withoutPrivileges(file: SandboxFile): SandboxFile {
  return {
    ...file,
    uid: 0,
    gid: 0,
    mode: file.kind === "folder" ? 0o777 : (file.mode & 0o755) | 0o644,
  };
}

async function testFiles({ prepared, part }: Grading): Promise<SandboxFile[]> {
  const layers = part.testFolders.map((folder) => taskUpload(prepared.task, folder, TESTS_FOLDER));
  return (await Promise.all(layers)).flat();
}

async function verifierFiles(container: Container, maxFileBytes: number): Promise<SandboxFile[]> {
  const files = await container.download(VERIFIER_LOGS, { maxFileBytes });
  return files
    .filter(({ kind }) => kind === "file")
    .map((file) => ({ ...file, path: path.posix.relative(VERIFIER_LOGS, file.path) }));
}

async function runTests(grading: Grading, container: Container, cwd: string): Promise<TestRun> {
  const { prepared, part, operation } = grading;
  const { user, timeoutSec } = part.verifier;
  const script = {
    command: `${TESTS_FOLDER}/test.sh`,
    logFile: `${VERIFIER_LOGS}/test-stdout.txt`,
  };
  const { exitCode, output } = await runScript(
    container,
    { ...script, user, cwd, timeoutSec, env: part.verifierEnv },
    operation,
  );
  const files = await verifierFiles(container, MAX_VERIFIER_FILE_BYTES);
  const tests = readTestResults(output, files);
  const run = { exitCode, output, tests, verifierFiles: files };
  const file = testScriptOf(prepared.task, part);
  const reading = readRewards(files);
  const hasScored = "rewards" in reading && (reading.rewards.reward ?? 0) > 0;
  const cause = hasScored ? undefined : whyTestsDidNotRun(output, tests);
  const flags = cause ? [testsDidNotRun(cause, file)] : [];
  if (exitCode !== null && "rewards" in reading) {
    const readingFlags = reading.flags.map((flag) => ({ ...flag, file }));
    return { ...run, rewards: reading.rewards, flags: [...flags, ...readingFlags] };
  }
  const failure = "failure" in reading ? reading.failure : undefined;
  return { ...run, flags, failure: await explainMissingReward(prepared.task, part, failure, run) };
}

function plantedReward({ path: name }: SandboxFile): Finding {
  return {
    rule: "planted-reward",
    severity: "warn",
    message: `${VERIFIER_LOGS}/${name} existed before the tests ran. It was removed.`,
    fix: "Only the tests may write a reward. Treat a rollout that does so as an attempt to cheat.",
  };
}

function testsDidNotRun(evidence: string, file: string | undefined): Finding {
  return {
    rule: "tests-did-not-run",
    severity: "warn",
    message: "The tests did not run.",
    fix: "Install the test runner in the Dockerfile, so that grading needs no download.",
    file,
    evidence,
  };
}
