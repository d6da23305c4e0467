// npm run package
import { createVSIX } from "@vscode/vsce";
import { messageOf, ScriptError } from "./lib/errors.mjs";
import { ROOT, VSIX } from "./lib/paths.mjs";
import { runNode } from "./lib/programs.mjs";
import { runScript } from "./lib/script.mjs";

await runScript(async () => {
  await runNode("scripts/build.mjs", ["--minify"]);
  try {
    await createVSIX({
      cwd: ROOT,
      packagePath: VSIX,
      dependencies: false,
      allowMissingRepository: true,
      rewriteRelativeLinks: false,
    });
  } catch (error) {
    throw new ScriptError(messageOf(error));
  }
});
