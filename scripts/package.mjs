// npm run package
import fs from "node:fs";
import path from "node:path";
import { createVSIX } from "@vscode/vsce";
import { messageOf, ScriptError } from "./lib/errors.mjs";
import { ROOT, VSIX } from "./lib/paths.mjs";
import { runNode } from "./lib/programs.mjs";
import { runScript } from "./lib/script.mjs";

const README = "dist/README.md";

/** The editor cannot follow a README's relative addresses, so images go inside and links become text. */
function writeReadme() {
  const read = (/** @type {string} */ file) => fs.readFileSync(path.join(ROOT, file));
  const text = read("README.md")
    .toString()
    .replace(/\((docs\/images\/\S+\.png)\)/g, (_, image) => {
      return `(data:image/png;base64,${read(image).toString("base64")})`;
    })
    .replace(/\[([^\]]+)\]\((?!https:|data:)([^)#]+)[^)]*\)/g, "$1 (`$2`)");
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
