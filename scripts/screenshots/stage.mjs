// The workspace that the manual's images show: the samples, after some real work on them.
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { ScriptError } from "../lib/errors.mjs";
import { CLI, ROOT } from "../lib/paths.mjs";
import { say } from "../lib/script.mjs";

const COMMANDS = {
  run: "run tasks --seed 1",
  harness:
    "run tasks/fix-rate-limiter --harness harnesses/run-it-first --policy simulated:0.7 -n 3 --seed 1",
  rig: "rig tasks/git-recover-release --preset cheap",
  lineage: "lineage tasks/repair-orders-csv --policy pretend --probe 5",
  verify: "verify tasks flawed",
};

/** Gives the workspace. @param {string} folder @param {NodeJS.ProcessEnv} env */
export function stageWorkspace(folder, env) {
  const workspace = path.join(folder, "samples");
  fs.cpSync(path.join(ROOT, "samples"), workspace, { recursive: true });
  for (const [name, command] of Object.entries(COMMANDS)) {
    const marker = path.join(folder, `${name}.done`);
    if (fs.existsSync(marker)) continue;
    say(`envwright ${command}`);
    const args = [CLI, ...command.split(" "), "--jobs", "2"];
    const { status } = spawnSync(process.execPath, args, { cwd: workspace, env, stdio: "inherit" });
    if (status !== 0) throw new ScriptError(`"envwright ${command}" failed.`);
    fs.writeFileSync(marker, "");
  }
  return workspace;
}
