// Cheats and fair answers that stay with a task. Paths are absolute, or as the user typed them.
import { typedCommands } from "../environment/typed-commands";
import { EnvwrightError } from "../errors/errors";
import { dropProbe, keepProbe, type ProbeDetails, readProbes } from "../review/probes";
import { resolveTasks } from "../task/discover";
import { requireTaskFolder } from "../task/task";
import type { Expectation, KeptProbe } from "../verify/probes/probe";
import {
  draftFromFile,
  draftFromFinding,
  draftFromShell,
  type ProbeDraft,
} from "../verify/probes/sources";
import { textOf } from "../verify/probes/text";
import { withEchoes } from "../verify/results/defects";
import { readVerification } from "../verify/results/read";
import { hashesOf } from "../verify/results/store";
import type { Workspace } from "../workspace/workspace";
import type { ShellSession } from "./terminal";

export { EXPECTATIONS } from "../verify/probes/probe";

export type ProbeSource = { file: string } | { finding: string } | { shell: ShellSession };

export interface ListedProbe {
  id: string;
  /** Relative to the workspace. */
  file: string;
  /** These are unset for a file that cannot be read. */
  expect?: Expectation;
  origin?: string;
  note?: string;
  script?: string;
  /** Why it cannot be read. */
  error?: string;
}

export async function addProbe(
  workspace: Workspace,
  task: string,
  source: ProbeSource,
  details: ProbeDetails,
): Promise<ListedProbe & { warnings: string[] }> {
  const folder = workspace.locate(task);
  await requireTaskFolder(folder);
  const draft = await draftOf(workspace, folder, source);
  const kept = await keepProbe(workspace, folder, draft, details);
  return { ...listed(workspace, kept), warnings: draft.warnings };
}

async function draftOf(
  workspace: Workspace,
  folder: string,
  source: ProbeSource,
): Promise<ProbeDraft> {
  if ("file" in source) return draftFromFile(workspace.locate(source.file));
  if ("shell" in source) {
    const { scene, environment } = source.shell;
    if (scene) return draftFromShell(scene, await typedCommands(environment));
    const message = "This shell began in the middle of a trial.";
    throw new EnvwrightError("no-scene", message, "Keep the trial itself as a probe.");
  }
  // A stale result will do: the work that showed a defect is worth keeping after the repair too.
  const { checks = [] } = (await readVerification(workspace, folder)) ?? {};
  const findings = withEchoes(checks.flatMap((check) => check.findings));
  const finding = findings.find(({ id, rule }) => [id, rule].includes(source.finding));
  if (finding) return draftFromFinding(finding);
  throw new EnvwrightError(
    "no-such-finding",
    `The task's last verification has no finding "${source.finding}".`,
    "Verify the task, and take the id or the rule from its report.",
  );
}

/** `unmatched` belong to no task that can be found. */
export async function listProbes(
  workspace: Workspace,
  paths: string[],
): Promise<{ tasks: { path: string; probes: ListedProbe[] }[]; unmatched: ListedProbe[] }> {
  const folders = await resolveTasks(workspace, paths.length ? paths : ["."]);
  const all = await readProbes(workspace, folders);
  const tasks = [];
  for (const folder of folders) {
    const probes = all.of({ folder, ...(await hashesOf(folder)) });
    const path = workspace.relative(folder);
    tasks.push({ path, probes: probes.map((kept) => listed(workspace, kept)) });
  }
  return { tasks, unmatched: all.unmatched.map((kept) => listed(workspace, kept)) };
}

export async function removeProbe(
  workspace: Workspace,
  task: string,
  id: string,
): Promise<ListedProbe[]> {
  const folder = workspace.locate(task);
  await requireTaskFolder(folder);
  return (await dropProbe(workspace, folder, id)).map((kept) => listed(workspace, kept));
}

function listed(workspace: Workspace, { id, file, probe, failure }: KeptProbe): ListedProbe {
  const place = { id, file: workspace.relative(file) };
  if (failure) return { ...place, error: failure.message };
  const { expect, origin, note, work } = probe;
  return { ...place, expect, origin, note, script: textOf(work) };
}
