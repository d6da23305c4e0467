import fs from "node:fs";
import path from "node:path";
import { readJson } from "./files.mjs";
import { ROOT } from "./paths.mjs";
import { runNpm } from "./programs.mjs";
import { say } from "./script.mjs";

/** @typedef {{ version?: string, optional?: boolean }} LockedPackage */

// npm writes this last, as its record of what is in node_modules.
const INSTALLED = path.join(ROOT, "node_modules/.package-lock.json");

/** @param {string} lockfile */
function packagesIn(lockfile) {
  return /** @type {{ packages: Record<string, LockedPackage> }} */ (readJson(lockfile)).packages;
}

function matchesLockfile() {
  const installed = packagesIn(INSTALLED);
  return Object.entries(packagesIn(path.join(ROOT, "package-lock.json")))
    .filter(([folder, wanted]) => folder !== "" && !wanted.optional)
    .every(
      ([folder, wanted]) =>
        installed[folder]?.version === wanted.version && fs.existsSync(path.join(ROOT, folder)),
    );
}

export async function ensureDependencies() {
  const isFresh = !fs.existsSync(INSTALLED);
  if (!isFresh && matchesLockfile()) return;
  say("Installing dependencies");
  await runNpm([
    ...(isFresh ? ["ci"] : ["install", "--no-save"]),
    "--include=dev",
    // No dependency needs its install script, and ours would come back here.
    "--ignore-scripts",
    "--no-audit",
    "--no-fund",
  ]);
}
