// The skill that teaches a coding agent to write and mend tasks with Envwright.
import { EnvwrightError } from "../errors/errors";
import { bundledFile } from "../files/bundle";
import { readText, unlessMissing, writeAtomic } from "../files/files";
import type { Workspace } from "../workspace/workspace";

/** Claude Code looks in the first. Codex and most others look in the second. */
const PLACES = [".claude", ".agents"].map((home) => `${home}/skills/envwright/SKILL.md`);

/** Gives the files, relative to the workspace. */
export async function installAgentSkill(workspace: Workspace, replace = false): Promise<string[]> {
  const skill = await readText(bundledFile("../media/agent-skill/SKILL.md"));
  for (const place of replace ? [] : PLACES) {
    const present = await unlessMissing(readText(workspace.resolve(place)));
    if (present === undefined || present.replaceAll("\r\n", "\n") === skill) continue;
    throw new EnvwrightError(
      "already-exists",
      `${place} differs from this release's skill. Nothing was overwritten.`,
      "Keep any edits of yours elsewhere, then replace it.",
      { action: { kind: "set-option", option: "replace" } },
    );
  }
  for (const place of PLACES) await writeAtomic(workspace.resolve(place), skill);
  return PLACES;
}
