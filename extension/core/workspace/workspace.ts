import { availableParallelism } from "node:os";
import path from "node:path";
import { exists, toPosix, writeAtomic } from "../files/files";
import { expandHome } from "../files/home";
import { findRoot, STATE_FOLDER } from "./root";
import { readSettings, type Settings, settingsSchema } from "./settings";

type StateKind =
  "batches" | "coevolution" | "jobs" | "proposals" | "samples" | "schedules" | "verifications";

/** The folder that holds the tasks, and where Envwright keeps what it learns of them. */
export class Workspace {
  private constructor(
    readonly root: string,
    readonly settings: Settings,
    private readonly cwd: string,
    /** False in the editor's Restricted Mode, where nothing is written and the engine is not asked. */
    readonly isTrusted = true,
  ) {}

  static async open(root: string): Promise<Workspace> {
    return new Workspace(path.resolve(root), await readSettings(root), path.resolve(root));
  }

  /** The nearest workspace at or above `cwd`, else `cwd` itself. */
  static async find(cwd: string): Promise<Workspace> {
    const root = findRoot(cwd);
    return new Workspace(root, await readSettings(root), cwd);
  }

  /** For moving and deleting tasks, which must work while envwright.toml is broken. */
  static withoutSettings(root: string): Workspace {
    return new Workspace(root, settingsSchema.parse({}), root);
  }

  untrusted(): Workspace {
    return new Workspace(this.root, this.settings, this.cwd, false);
  }

  /** For a path that results or settings hold, which starts at the root. */
  resolve(file: string): string {
    return path.resolve(this.root, file);
  }

  /** For a path that the user typed, which starts where they stand. */
  locate(typed: string): string {
    return path.resolve(this.cwd, expandHome(typed));
  }

  /** The name by which results refer to a path, the same on every machine. */
  relative(file: string): string {
    return toPosix(path.relative(this.root, this.resolve(file))) || ".";
  }

  stateFolder(kind: StateKind): string {
    return path.join(this.root, STATE_FOLDER, kind);
  }

  get historyFile(): string {
    return path.join(this.root, STATE_FOLDER, "tasks.json");
  }

  /** Call before writing state: it keeps runs and caches out of the user's commits. */
  async ignoreStateInGit(): Promise<void> {
    const file = path.join(this.root, STATE_FOLDER, ".gitignore");
    if (!(await exists(file))) await writeAtomic(file, "*\n");
  }

  get jobs(): number {
    return this.settings.jobs ?? Math.min(8, 2 * availableParallelism());
  }
}
