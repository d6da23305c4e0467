import fs from "node:fs";
import path from "node:path";
import * as esbuild from "esbuild";
import { DIST } from "../lib/paths.mjs";
import { runNode } from "../lib/programs.mjs";
import { FOR_NODE } from "./bundles.mjs";

/**
 * The scripts' modules find the repository by their own place, so they stay where they are.
 * @type {esbuild.Plugin}
 */
const leaveScripts = {
  name: "leave-scripts",
  setup(build) {
    build.onResolve({ filter: /^\..*\.mjs$/ }, ({ path: file, resolveDir }) =>
      resolveDir.includes("node_modules")
        ? undefined
        : { path: path.resolve(resolveDir, file), external: true },
    );
  },
};

/**
 * Runs TypeScript in a new process.
 * @param {string} name
 * @param {esbuild.StdinOptions} source
 * @param {NodeJS.ProcessEnv} [env]
 */
export async function runTypeScript(name, source, env = process.env) {
  // In dist/, so that the bundle finds the workers beside it.
  const outfile = path.join(DIST, `${name}.js`);
  await esbuild.build({
    ...FOR_NODE,
    external: [...(FOR_NODE.external ?? []), "playwright-core", "ssh2"],
    plugins: [leaveScripts],
    stdin: source,
    bundle: true,
    outfile,
  });
  await runNode(outfile, [], { env }).finally(() => fs.rmSync(outfile, { force: true }));
}
