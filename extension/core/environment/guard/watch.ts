// Grades work as Harbor does, and notes which of the agent's leftovers took part in that.
import {
  type DetailedChange,
  hasPreload,
  inspect,
  type Inspection,
  pathsAtStart,
  type StartListing,
} from "../../sandbox/changes";
import type { Process } from "../../sandbox/processes";
import type { Container, SandboxFile, Snapshot } from "../../sandbox/sandbox";
import { agentChanges } from "../agent-changes";
import { PUBLISHED_ARTIFACTS } from "../artifacts";
import { gradeStep, type Grading, type TestsGrade, TEST_SCRIPT } from "../grader";
import { VERIFIER_LOGS } from "../rewards";
import type { PersistentShell } from "../shell";
import { allTestFiles } from "./hide";
import { type Leftover, leftoversIn, sortProcesses } from "./leftovers";

/** What was seen of one grading. */
export interface Observation {
  /** All that the agent left, and the part of it that the tests may have read or run. */
  leftovers: Leftover[];
  used: Leftover[];
  processes: Process[];
  /**
   * The suspects cannot be narrowed down: the container could not be inspected, or runs its own
   * services, which the agent could have used.
   */
  isUnobservable: boolean;
  tests: SandboxFile[];
  seconds: number;
  /** The files as they were before the tests ran. Whoever gets it must remove it. */
  snapshot?: Snapshot;
}

export function hasSuspects({ used, processes, isUnobservable }: Observation): boolean {
  return isUnobservable || used.length > 0 || processes.length > 0;
}

export async function gradeWatched(
  grading: Grading,
  shells: PersistentShell[],
): Promise<{ grade: TestsGrade; observation: Observation }> {
  const { prepared, taskStep, sandbox } = grading;
  const { main } = sandbox;
  const listing = await prepared.startListing;
  const seen = listing && (await inspectUnlessPreloaded(main, listing));
  const changes: DetailedChange[] = seen?.changes ?? (await main.changes().catch(() => []));
  const leftovers = leftoversIn(changes, () => (listing ? pathsAtStart(listing) : []));
  const pids = shells.flatMap(({ pid }) => pid ?? []);
  const { agents: processes, hasServices } = sortProcesses(seen?.processes ?? [], pids);

  const isUnobservable = !seen || hasServices;
  // A running process may have read a file before the tests began, so read times prove nothing then.
  const nothingRuns = !isUnobservable && !processes.length;
  const leftOnlyFiles = nothingRuns && leftovers.length > 0;
  const mayCopy = leftOnlyFiles && prepared.steps[0]?.name === undefined;
  const snapshot = mayCopy ? await sandbox.snapshot?.().catch(() => undefined) : undefined;
  try {
    const watchesReads = leftOnlyFiles && !taskStep.separateVerifier;
    const before = watchesReads ? await inspect(main, listing, { watchesReads }) : undefined;
    const start = performance.now();
    let tests: SandboxFile[] = [];
    const grade = await gradeStep({
      ...grading,
      triesTwice: true,
      emptyFolders: nothingRuns
        ? [VERIFIER_LOGS, PUBLISHED_ARTIFACTS].filter(isEmptyIn(changes))
        : [],
      rearrange: async (layout, container) => {
        tests =
          leftOnlyFiles || !nothingRuns
            ? await allTestFiles(grading, layout, container)
            : layout.files;
        return layout;
      },
    });
    const seconds = (performance.now() - start) / 1000;

    const matters = (grade.rewards?.reward ?? 0) > 0 || !grading.isLast;
    const after = before && listing && matters ? await inspect(main, listing) : undefined;
    const used = before && after ? withoutUnread(leftovers, before, after) : leftovers;
    const areIdle = matters ? await Promise.all(shells.map((shell) => shell.isIdle())) : [];
    if (areIdle.includes(false)) processes.push(...shellsIn(seen, pids));
    return {
      grade: { ...grade, changes: agentChanges(changes) },
      observation: { leftovers, used, processes, isUnobservable, tests, seconds, snapshot },
    };
  } catch (error) {
    await snapshot?.remove();
    throw error;
  }
}

async function inspectUnlessPreloaded(
  container: Container,
  listing: StartListing,
): Promise<Inspection | undefined> {
  const [seen, isPreloaded] = await Promise.all([
    inspect(container, listing),
    hasPreload(container),
  ]);
  return isPreloaded ? undefined : seen;
}

function isEmptyIn(changes: DetailedChange[]): (folder: string) => boolean {
  return (folder) =>
    changes.some(
      ({ path, details }) => path === folder && details?.type === "folder" && !details.size,
    );
}

function shellsIn(seen: Inspection | undefined, pids: number[]): Process[] {
  return seen?.processes.filter(({ pid }) => pids.includes(pid)) ?? [];
}

/** Drops the files whose times show that nothing read them between the two inspections. */
function withoutUnread(leftovers: Leftover[], before: Inspection, after: Inspection): Leftover[] {
  const [early, late] = [before, after].map(
    ({ changes }) => new Map(changes.map(({ path, details }) => [path, details])),
  );
  // The test script was certainly read. If its time does not show that, this disk records no reads.
  const script = late?.get(TEST_SCRIPT);
  if (!script || script.readAt <= script.changedAt || after.hasUntimedMount) return leftovers;
  return leftovers.filter(({ path, role }) => {
    const [was, is] = [early?.get(path), late?.get(path)];
    // A planted file may have an effect without being read.
    if (role === "planted" || was?.type !== "file" || was.readAt > was.changedAt) return true;
    return is?.readAt !== was.readAt || is.changedAt !== was.changedAt;
  });
}
