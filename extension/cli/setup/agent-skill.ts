import { installAgentSkill } from "../../core/use-cases/setup";
import type { CliCommand } from "../command";

export function addCommands(program: CliCommand): void {
  program
    .define("install-skill", "teach this workspace's coding agents to write and mend tasks")
    .option("--replace", "overwrite a skill that differs")
    .perform(async ({ workspace }, { replace }: { replace?: boolean }) => {
      const files = await installAgentSkill(workspace, replace);
      const text = `Wrote ${files.join(" and ")}. Commit them, so that everyone's agent has them.`;
      return { json: { files }, text };
    });
}
