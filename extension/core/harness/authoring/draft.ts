import path from "node:path";
import { bundledFile } from "../../files/bundle";
import { readText, toPosix } from "../../files/files";
import type { Workspace } from "../../workspace/workspace";
import type { Piece } from "../gallery/entry";
import { TYPINGS_MODULE } from "../gallery/hook-source";
import { HARNESS_FILE, type HarnessSpec } from "../spec";
import { writeStageFile } from "../stage-file";

/** Keeps the editor from offering Node's or a browser's names, which hooks do not have. */
const TSCONFIG = {
  compilerOptions: {
    strict: true,
    noEmit: true,
    allowJs: true,
    target: "ES2023",
    lib: ["ES2023"],
    types: [],
    module: "ESNext",
    moduleResolution: "Bundler",
  },
};

/** A harness that is being put together. Nothing of it is on disk yet. */
export class HarnessDraft {
  private readonly layerFiles: Record<string, string> = {};

  /** `taken` has the names of the files that the folder already holds. */
  constructor(
    private readonly workspace: Workspace,
    private readonly folder: string,
    private readonly spec: HarnessSpec,
    private readonly taken: string[] = [],
  ) {}

  static forTask(
    workspace: Workspace,
    folder: string,
    taskFolder: string,
    description?: string,
  ): HarnessDraft {
    const task = toPosix(path.relative(folder, taskFolder));
    // The place of maxSteps is kept, so that it stands above the layers.
    return new HarnessDraft(workspace, folder, {
      version: 1,
      description,
      task,
      maxSteps: undefined,
      layers: [],
    });
  }

  add(piece: Piece): void {
    const { layers } = this.spec;
    switch (piece.kind) {
      case "budget":
        this.spec.maxSteps = piece.maxSteps;
        break;
      case "stage": {
        // Inside every Contract, whose hooks are meant for the agent.
        const place = layers.findIndex((layer) => !("stage" in layer));
        const script = writeStageFile(piece);
        const stage = script ? this.addFile("stage", "sh", script) : piece.commands;
        layers.splice(place < 0 ? layers.length : place, 0, { stage });
        break;
      }
      case "contract":
        layers.push({ contract: this.addFile(piece.name, "ts", piece.source) });
        break;
      case "chain":
        layers.push({
          chain: toPosix(path.relative(this.folder, this.workspace.resolve(piece.task))),
        });
    }
  }

  /** Gives the name that the file got. */
  private addFile(name: string, ending: string, content: string, attempt = 1): string {
    const file = `${name}${attempt > 1 ? `-${attempt}` : ""}.${ending}`;
    if (file in this.layerFiles || this.taken.includes(file))
      return this.addFile(name, ending, content, attempt + 1);
    this.layerFiles[file] = content;
    return file;
  }

  /** The files to write, by name. harness.json comes last, after all that it refers to. */
  async files(): Promise<Record<string, string>> {
    const hasHooks = Object.keys(this.layerFiles).some((name) => name.endsWith(".ts"));
    const support = hasHooks ? await editorSupport() : [];
    return {
      ...Object.fromEntries(support.filter(([name]) => !this.taken.includes(name))),
      ...this.layerFiles,
      [HARNESS_FILE]: asJson(this.spec),
    };
  }
}

/** With these beside it, a hook file has types and diagnostics in any workspace. */
async function editorSupport(): Promise<[name: string, content: string][]> {
  return [
    [`${TYPINGS_MODULE}.d.ts`, await readText(bundledFile("../schemas/hooks.d.ts"))],
    ["tsconfig.json", asJson(TSCONFIG)],
  ];
}

function asJson(value: unknown): string {
  return `${JSON.stringify(value, null, 2)}\n`;
}
