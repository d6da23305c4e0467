// npm start [-- --headless]
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { openInEditor } from "./editor/open.mjs";
import { withEngine } from "./engine/index.mjs";
import { ensureDependencies } from "./lib/dependencies.mjs";
import { ScriptError } from "./lib/errors.mjs";
import { CLI } from "./lib/paths.mjs";
import { runNode } from "./lib/programs.mjs";
import { runScript, say } from "./lib/script.mjs";

function wantsEditor() {
  const args = process.argv.slice(2);
  if (args.some((arg) => arg !== "--headless"))
    throw new ScriptError("Usage: npm start [-- --headless]");
  // npm takes `npm start --headless` for an option of its own, and passes it on as a variable.
  const headless = args.length > 0 || process.env.npm_config_headless === "true";
  return !headless && process.stdin.isTTY && process.stdout.isTTY;
}

await runScript(async () => {
  const opensEditor = wantsEditor();
  await ensureDependencies();
  say("Building");
  await runNode("scripts/build.mjs");

  await withEngine(async ({ env }) => {
    const workspace = fs.mkdtempSync(path.join(os.tmpdir(), "envwright-demo-"));
    await runNode(CLI, ["demo", workspace], { env });
    if (!opensEditor) return;
    await runNode("scripts/package.mjs");
    await openInEditor(workspace, env);
  });
});
