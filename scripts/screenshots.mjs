// npm run screenshots [-- FOLDER]. A folder keeps the staged workspace, for the next time.
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { withEngine } from "./engine/index.mjs";
import { ensureDependencies } from "./lib/dependencies.mjs";
import { runNode } from "./lib/programs.mjs";
import { runScript } from "./lib/script.mjs";
import { stageWorkspace } from "./screenshots/stage.mjs";

await runScript(async () => {
  await ensureDependencies();
  await runNode("scripts/package.mjs");
  const { runTypeScript } = await import("./build/run-typescript.mjs");
  const [kept] = process.argv.slice(2);
  const folder = kept ?? fs.mkdtempSync(path.join(os.tmpdir(), "envwright-screenshots-"));
  try {
    await withEngine(async ({ env }) => {
      const workspace = stageWorkspace(path.resolve(folder), env);
      const contents = `import { takeAll } from "./screenshots/take"; takeAll(${JSON.stringify(workspace)});`;
      await runTypeScript("screenshots", { contents, resolveDir: import.meta.dirname }, env);
    });
  } finally {
    if (!kept) fs.rmSync(folder, { recursive: true, force: true });
  }
});
