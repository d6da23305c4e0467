import fs from "node:fs";
import path from "node:path";
import { readIfPresent, replaceFile } from "./files.mjs";

/**
 * Fills a folder unless it was already filled to the same recipe. The receipt is written last, so
 * an installation that was cut short starts again from nothing.
 * @param {string} folder @param {unknown} recipe @param {() => Promise<void>} install
 */
export async function installOnce(folder, recipe, install) {
  const receipt = path.join(folder, "installed.json");
  // Installed files hold absolute paths, so a folder that has moved is no good either.
  const expected = JSON.stringify({ folder, recipe });
  if (readIfPresent(receipt) === expected) return;
  fs.rmSync(receipt, { force: true });
  fs.rmSync(folder, { recursive: true, force: true });
  await install();
  replaceFile(receipt, expected);
}
