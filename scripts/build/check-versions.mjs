// A version for each check of `verify`, which changes with the code that the check runs.
import { createHash } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { buildSync } from "esbuild";
import { ROOT } from "../lib/paths.mjs";

/** What every check is handed at run time, and so does not import. */
const SHARED = ["verify/run-checks", "verify/experiment/experiments", "environment/runtime"];

/**
 * Each is the hash of a bundle, so comments, other checks and unused code do not count. Nor does
 * a statement with the label `NOTE:`, which only keeps a record for the reader and decides nothing.
 * @param {string} core the folder of the core's sources
 * @returns {Record<string, string>} by the name of the check, which is that of its file
 */
export function checkVersions(core = path.join(ROOT, "extension/core")) {
  const checks = fs
    .readdirSync(path.join(core, "verify/checks"))
    .filter((file) => file.endsWith(".ts"))
    .map((file) => path.basename(file, ".ts"));
  const { outputFiles } = buildSync({
    absWorkingDir: core,
    entryPoints: [...SHARED, ...checks.map((name) => `verify/checks/${name}`)].map((file) => ({
      in: `${file}.ts`,
      out: file,
    })),
    outdir: ".",
    bundle: true,
    packages: "external",
    platform: "node",
    format: "esm",
    minifyWhitespace: true,
    dropLabels: ["NOTE"],
    write: false,
  });
  const code = new Map(outputFiles.map((file) => [file.path, file.text]));
  /** @param {string} name */
  const versionOf = (name) => {
    const files = [...SHARED, `verify/checks/${name}`];
    const texts = files.map((file) => code.get(path.join(core, `${file}.js`)));
    return createHash("sha256").update(texts.join("\0")).digest("hex").slice(0, 16);
  };
  return Object.fromEntries(checks.map((name) => [name, versionOf(name)]));
}
