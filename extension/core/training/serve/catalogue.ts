// Which task an episode gets.
import { loadTask, type Task } from "../../task/task";
import { type TaskRef, taskRef } from "../../runs/jobs/records";
import { EnvwrightError } from "../../errors/errors";
import type { Operation } from "../../util/operation";
import { plural } from "../../util/text";
import type { Workspace } from "../../workspace/workspace";
import { Genealogy, type Lineage } from "../lineage";
import { readStanding, reportRewards } from "../schedule";
import { ProtocolError, type ResetRequest } from "./protocol";

const NAMES_SHOWN = 10;

export class Catalogue {
  private turn = 0;
  private readonly lineageByTask: Map<string, Lineage>;

  private constructor(
    private readonly workspace: Workspace,
    readonly tasks: TaskRef[],
    /** Empty without a schedule. */
    readonly lineages: Lineage[],
  ) {
    this.lineageByTask = new Map(
      lineages.flatMap((lineage) => lineage.map(({ path }) => [path, lineage] as const)),
    );
  }

  /** With a schedule, each task that descends from none of the others is the root of a lineage. */
  static async open(workspace: Workspace, tasks: Task[], isScheduled: boolean): Promise<Catalogue> {
    const refs = tasks.map((task) => taskRef(workspace, task));
    if (!isScheduled) return new Catalogue(workspace, refs, []);
    const given = new Set(tasks.map(({ folder }) => folder));
    const genealogy = await Genealogy.read(workspace, [...given]);
    const lineages = [...given]
      .filter((folder) => !genealogy.ancestorFolders(folder).some((each) => given.has(each)))
      .map((root) => genealogy.lineageOf(root));
    for (const folder of lineages.flat().map(({ path }) => workspace.resolve(path))) {
      if (!given.has(folder)) refs.push(taskRef(workspace, await loadTask(folder)));
    }
    return new Catalogue(workspace, refs, lineages);
  }

  /** Read afresh each time, so that an episode is bound to the content that it ran. */
  async draw(request: ResetRequest): Promise<Task> {
    return loadTask(this.workspace.resolve(await this.choose(request)));
  }

  async takeReward(task: TaskRef, reward: number, operation: Operation): Promise<void> {
    const lineage = this.lineageByTask.get(task.path);
    if (!lineage) return;
    const report = { task: task.path, total: reward, count: 1 };
    const standing = await reportRewards(this.workspace, lineage, report);
    if (!standing.counted) return;
    const root = `The lineage of ${lineage[0].name}`;
    const stallAfter = this.workspace.settings.schedule.stall_after;
    const message = [
      standing.finished && `${root} is finished.`,
      standing.task !== task.path && `${root} moves on to ${standing.name}.`,
      !standing.pending && standing.updates % stallAfter === 0 && standing.stall,
    ].find(Boolean);
    if (message) operation.report({ type: "note", message });
  }

  private async choose({ task, lineage, seed }: ResetRequest): Promise<string> {
    if (task) return named(this.tasks, task, "task").path;
    const turn = seed ?? this.turn++;
    if (!this.lineages.length && !lineage) {
      return (this.tasks[turn % this.tasks.length] as TaskRef).path;
    }
    const roots = this.lineages.map(([root]) => root);
    const offered = lineage ? [named(roots, lineage, "lineage")] : roots;
    for (const skipped of offered.keys()) {
      const root = offered[(turn + skipped) % offered.length]?.path ?? "";
      const standing = await readStanding(this.workspace, this.lineageByTask.get(root) as Lineage);
      if (!standing.finished) return standing.task;
    }
    throw new EnvwrightError(
      "schedule-finished",
      lineage ? `The lineage of ${lineage} is finished.` : "Every lineage is finished.",
      'Evolve further generations, or name a "task" in the reset.',
    );
  }
}

function named<T extends { name: string; path: string }>(all: T[], given: string, kind: string): T {
  const atPath = all.find(({ path }) => path === given);
  const [found, another] = atPath ? [atPath] : all.filter(({ name }) => name === given);
  if (found && !another) return found;
  const some = all.slice(0, NAMES_SHOWN).map(({ name }) => name);
  throw new ProtocolError(
    "VALIDATION_ERROR",
    found
      ? `Several are called "${given}". Give the path, such as ${found.path}.`
      : `There is no ${kind} "${given}". This server has ${plural(all.length, kind)}${some.length ? `, such as ${some.join(", ")}` : ""}.`,
  );
}
