// A workspace with one real task, and proposals whose validation needs no container.
import path from "node:path";
import { expect } from "vitest";
import { Runtime } from "../../extension/core/environment/runtime";
import type { Proposal } from "../../extension/core/review/proposals/proposal";
import { validateProposal } from "../../extension/core/review/proposals/validate";
import { silentOperation } from "../../extension/core/util/operation";
import { Workspace } from "../../extension/core/workspace/workspace";
import { type Files, taskFiles, tempFolder } from "./workspace";

export const tomlOf = (name: string, more = "") =>
  `# Checked by Ann.\n[task]\nname = "acme/${name}"\n\n[metadata]\ndifficulty = "easy"\n${more}\n[agent]\ntimeout_sec = 60\n`;

export async function workspaceWithSeed(more: Files = {}) {
  const root = tempFolder({ ...taskFiles("tasks/seed", { "task.toml": tomlOf("seed") }), ...more });
  return { root, workspace: await Workspace.open(root), seed: path.join(root, "tasks/seed") };
}

export function passValidation(workspace: Workspace, { id, proposer }: Proposal) {
  const validate = async () => ({ checks: [], blockers: [], cautions: [] });
  const context = { runtime: new Runtime(workspace) };
  return validateProposal(new Map([[proposer, { validate }]]), context, id, silentOperation());
}

export const refusedAs = (work: Promise<unknown>, code: string) =>
  expect(work).rejects.toMatchObject({ failure: { code } });
