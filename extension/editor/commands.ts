// Every command, by the module that has a function of its name. A module loads at its first use.
import { contributes } from "../../package.json";
import type { Command } from "./app";

export interface CommandGroup {
  names: string[];
  load: () => Promise<Record<string, Command>>;
}

function group<Name extends string>(
  load: () => Promise<Record<NoInfer<Name>, Command>>,
  ...names: Name[]
): CommandGroup {
  return { names, load };
}

/** The manifest only greys these out in Restricted Mode. A page or a link could still run them. */
export const NEED_TRUST = new Set(
  contributes.commands
    .filter(({ enablement }) => enablement?.includes("isWorkspaceTrusted"))
    .map(({ command }) => command),
);

export const COMMANDS: CommandGroup[] = [
  group(() => import("./tasks/manage"), "newTask", "duplicateTask", "renameTask", "deleteTask"),
  group(() => import("./tasks/import"), "importTasks"),
  group(() => import("./tasks/commands"), "filterTasks", "clearFilter", "refresh", "tasksKey"),
  group(() => import("./projects/consent"), "allowHostAccess"),
  group(
    () => import("./verify/commands"),
    "verify",
    "verifyQuick",
    "verifyAfresh",
    "audit",
    "verifyAll",
    "shellAtFinding",
  ),
  group(() => import("./verify/probes"), "keepShellAsProbe", "keepFindingAsProbe", "removeProbe"),
  group(() => import("./terminal/commands"), "shellAtStart", "shellAfterOracle", "runTestsNow"),
  group(() => import("./terminal/finding"), "playFinding"),
  group(() => import("./terminal/oracle"), "saveAsOracle", "keepOracle"),
  group(() => import("./models/set-up"), "setUpModel", "forgetModel"),
  group(() => import("./runs/start"), "run", "runAndRecord", "resume", "retryErrors"),
  group(() => import("./runs/trials"), "gradeAgain", "shellAtStep", "importJob", "deleteJob"),
  group(
    () => import("./harness/commands"),
    "newHarness",
    "addLayer",
    "runHarness",
    "verifyHarness",
    "play",
    "dryRun",
  ),
  group(
    () => import("./review/triage"),
    "approve",
    "approveWithNote",
    "reject",
    "needsFix",
    "reopen",
    "exportRejections",
    "compareWithParent",
    "compareWith",
  ),
  group(() => import("./review/undo"), "undoLastReview"),
  group(() => import("./review/waive"), "waive", "unwaive", "lowerRule"),
  group(
    () => import("./review/open"),
    "reviewProposal",
    "openProposalDiff",
    "openFromQueue",
    "nextProposal",
  ),
  group(() => import("./review/decide"), "acceptProposal", "rejectProposal", "undoProposal"),
  group(() => import("./review/judge"), "proposeEdit", "validateProposal", "reviseProposal"),
  group(() => import("./review/keys"), "reviewKey", "groupByFinding", "listByVerdict"),
  group(() => import("./propose/repair"), "repair", "repairWithModel"),
  group(() => import("./propose/rig"), "rig"),
  group(() => import("./propose/coevolve"), "coevolve"),
  group(() => import("./propose/forge"), "forge", "resumeForge", "writeMyself"),
  group(() => import("./propose/evolve"), "evolve", "editRubrics"),
  group(
    () => import("./pages/open"),
    "openTask",
    "openBatch",
    "openTrajectory",
    "compareTrajectories",
    "openFrontier",
    "openProposal",
    "openLineage",
    "openCoevolution",
  ),
  group(
    () => import("./training/export"),
    "exportDataset",
    "exportSelection",
    "exportHarnessed",
    "exportTrajectories",
  ),
  group(() => import("./setup/commands"), "doctor", "clean", "openSamples", "installSkill"),
  group(() => import("./setup/tour"), "getStarted"),
];
