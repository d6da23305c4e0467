// npm test [-- unit|docker|editor|slow [VITEST ARGUMENTS]]
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { ensureChromium } from "./editor/chromium.mjs";
import { ensureCodeServer } from "./editor/code-server.mjs";
import { withEngine } from "./engine/index.mjs";
import { ensureDependencies } from "./lib/dependencies.mjs";
import { ScriptError } from "./lib/errors.mjs";
import { readIfPresent } from "./lib/files.mjs";
import { runNode, runNpm } from "./lib/programs.mjs";
import { runScript } from "./lib/script.mjs";
import { IN_CI } from "./test/no-skips.mjs";
import { Report } from "./test/report.mjs";
import { TROUBLES_FILE } from "./test/troubles.mjs";

const USUAL_PARTS = ["unit", "docker", "editor"];
/** "slow" runs only when it is named, since CI would take over an hour with it. */
const PARTS = [...USUAL_PARTS, "slow"];
const STATIC_CHECKS = ["format:check", "lint", "typecheck"];

const [onlyPart, ...vitestArgs] = process.argv.slice(2);

/** @type {string[]} */
const troubles = [];

/** @param {string} part @param {NodeJS.ProcessEnv} env */
async function vitest(part, env) {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), "envwright-troubles-"));
  const file = path.join(folder, part);
  try {
    await runNode("node_modules/vitest/vitest.mjs", ["run", "--project", part, ...vitestArgs], {
      env: { ...env, [TROUBLES_FILE]: file },
    });
  } finally {
    troubles.push(readIfPresent(file) ?? "");
    fs.rmSync(folder, { recursive: true });
  }
}

/** @param {string} part */
async function testPart(part) {
  if (part === "unit") return vitest(part, process.env);
  if (part === "editor") {
    await ensureCodeServer();
    await ensureChromium();
  }
  await withEngine(({ env }) => vitest(part, env));
}

await runScript(async () => {
  if (onlyPart !== undefined && !PARTS.includes(onlyPart)) {
    throw new ScriptError(`Usage: npm test [-- ${PARTS.join("|")} [vitest arguments]]`);
  }
  await ensureDependencies();

  const parts = onlyPart ? [onlyPart] : USUAL_PARTS;
  // Skipping the one part that was asked for would be a pass that tested nothing.
  const report = new Report({ allowsSkips: !IN_CI && !onlyPart });
  const npmStep = (/** @type {string} */ name) =>
    report.step(name, () => runNpm(["run", "--silent", name]));

  if (!onlyPart) await Promise.all(STATIC_CHECKS.map(npmStep));
  const built = await npmStep("build");
  const packaged = built && parts.includes("editor") && (await npmStep("package"));
  for (const part of parts) {
    await report.step(`${part} tests`, () => {
      if (part === "editor" ? packaged : built) return testPart(part);
      throw new ScriptError(`Not run, because ${built ? "packaging" : "the build"} failed.`);
    });
  }

  console.log([report.summary(), ...troubles.filter(Boolean)].join("\n"));
  if (report.failed) process.exitCode = 1;
});
