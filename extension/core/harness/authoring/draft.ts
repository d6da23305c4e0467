import path from "node:path";
import { bundledFile } from "../../files/bundle";
import { readText, toPosix } from "../../files/files";
import type { Workspace } from "../../workspace/workspace";
import type { Piece } from "../gallery/entry";
import { TYPINGS_MODULE } from "../gallery/hook-source";
import { HARNESS_FILE, type HarnessSpec } from "../spec";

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
  private readonly hookFiles: Record<string, string> = {};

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
        layers.splice(place < 0 ? layers.length : place, 0, { stage: piece.commands });
        break;
      }
      case "contract": {
        const file = this.freeName(piece.name);
        this.hookFiles[file] = piece.source;
        layers.push({ contract: file });
        break;
      }
      case "chain":
        layers.push({
          chain: toPosix(path.relative(this.folder, this.workspace.resolve(piece.task))),
        });
    }
  }

  private freeName(name: string, attempt = 1): string {
    const file = `${name}${attempt > 1 ? `-${attempt}` : ""}.ts`;
    const isTaken = file in this.hookFiles || this.taken.includes(file);
    return isTaken ? this.freeName(name, attempt + 1) : file;
  }

  /** The files to write, by name. harness.json comes last, after all that it refers to. */
  async files(): Promise<Record<string, string>> {
    const support = Object.keys(this.hookFiles).length ? await editorSupport() : [];
    return {
      ...Object.fromEntries(support.filter(([name]) => !this.taken.includes(name))),
      ...this.hookFiles,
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
