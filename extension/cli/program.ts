import { VERSION } from "../core/use-cases/common";
import { CliCommand } from "./command";

type Load = () => Promise<{ addCommands: (program: CliCommand) => void }>;

/** Each file after the commands that it defines, in the order of --help. */
const FILES: [commands: string[], load: Load][] = [
  [["verify"], () => import("./verify/verify")],
  [["probes"], () => import("./verify/probes")],
  [["repair"], () => import("./repair/repair")],
  [["review"], () => import("./verify/review")],
  [["run"], () => import("./rollouts/run")],
  [["trace"], () => import("./rollouts/trace")],
  [["compare"], () => import("./rollouts/compare")],
  [["runs"], () => import("./rollouts/runs")],
  [["rates"], () => import("./rollouts/rates")],
  [["regrade"], () => import("./rollouts/regrade")],
  [["new", "duplicate", "rename"], () => import("./authoring/manage")],
  [["import"], () => import("./authoring/import")],
  [["show"], () => import("./authoring/show")],
  [["lint"], () => import("./authoring/lint")],
  [["harness"], () => import("./harness/commands")],
  [["rig"], () => import("./harness/rig")],
  [["skills"], () => import("./harness/skills")],
  [["coevolve"], () => import("./harness/coevolve")],
  [["plan"], () => import("./forge/plan")],
  [["forge"], () => import("./forge/forge")],
  [["measure"], () => import("./forge/measure")],
  [["proposals"], () => import("./forge/proposals")],
  [["evolve"], () => import("./evolve/evolve")],
  [["lineage"], () => import("./evolve/lineage")],
  [["rubrics"], () => import("./evolve/rubrics")],
  [["export", "export-chat"], () => import("./training/export")],
  [["schedule"], () => import("./training/schedule")],
  [["serve"], () => import("./training/serve")],
  [["connect"], () => import("./training/connect")],
  [["demo"], () => import("./setup/demo")],
  [["install-skill"], () => import("./setup/agent-skill")],
  [["doctor", "clean"], () => import("./setup/machine")],
];

/** Loads only the file of the `wanted` command, which keeps the start short. Any other word loads all. */
export async function createProgram(wanted = ""): Promise<CliCommand> {
  const program = new CliCommand("envwright")
    .description("Build, verify and improve training environments for terminal agents.")
    .version(VERSION)
    .configureOutput({ outputError: () => undefined })
    .exitOverride();
  const own = FILES.find(([commands]) => commands.includes(wanted));
  for (const [, load] of own ? [own] : FILES) (await load()).addCommands(program);
  return program;
}
