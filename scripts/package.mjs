// npm run package
import fs from "node:fs";
import path from "node:path";
import { createVSIX } from "@vscode/vsce";
import { messageOf, ScriptError } from "./lib/errors.mjs";
import { ROOT, VSIX } from "./lib/paths.mjs";
import { runNode } from "./lib/programs.mjs";
import { runScript } from "./lib/script.mjs";

const README = "dist/README.md";

/** The editor shows only images and links with a web address, so the others go or become text. */
function writeReadme() {
  const text = fs
    .readFileSync(path.join(ROOT, "README.md"), "utf8")
    .replace(/^!\[.*\]\((?!https:).*\)\n\n/gm, "")
    .replace(/\[([^\]]+)\]\((?!https:)([^)#]+)[^)]*\)/g, "$1 (`$2`)");
  fs.writeFileSync(path.join(ROOT, README), text);
}

await runScript(async () => {
  await runNode("scripts/build.mjs", ["--minify"]);
  writeReadme();
  try {
    await createVSIX({
      cwd: ROOT,
      packagePath: VSIX,
      readmePath: README,
      dependencies: false,
      allowMissingRepository: true,
      rewriteRelativeLinks: false,
    });
  } catch (error) {
    throw new ScriptError(messageOf(error));
  } finally {
    fs.rmSync(path.join(ROOT, README));
  }
});
