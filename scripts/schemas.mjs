// npm run schemas
import fs from "node:fs";
import { createRequire } from "node:module";
import os from "node:os";
import path from "node:path";
import * as esbuild from "esbuild";
import { FOR_NODE } from "./build/bundles.mjs";
import { listFiles, replaceFile } from "./lib/files.mjs";
import { ROOT } from "./lib/paths.mjs";

const FOLDER = path.join(ROOT, "schemas");

/** Node cannot load TypeScript, so this goes by way of a temporary bundle. */
async function loadSchemas() {
  const scratch = fs.mkdtempSync(path.join(os.tmpdir(), "envwright-schemas-"));
  try {
    const outfile = path.join(scratch, "schemas.cjs");
    await esbuild.build({
      ...FOR_NODE,
      entryPoints: [path.join(ROOT, "extension/core/schemas.ts")],
      bundle: true,
      outfile,
    });
    /** @type {(file: string) => { jsonSchemas(): Record<string, object> }} */
    const load = createRequire(import.meta.url);
    return load(outfile).jsonSchemas();
  } finally {
    fs.rmSync(scratch, { recursive: true });
  }
}

const schemas = await loadSchemas();
for (const file of listFiles(FOLDER)) if (file.endsWith(".schema.json")) fs.rmSync(file);
for (const [name, schema] of Object.entries(schemas)) {
  replaceFile(path.join(FOLDER, `${name}.schema.json`), `${JSON.stringify(schema, null, 2)}\n`);
  console.log(`schemas/${name}.schema.json`);
}
