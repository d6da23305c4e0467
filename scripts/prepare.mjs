// npm runs this before it packs the checkout or installs it from a git URL.
import { ensureDependencies } from "./lib/dependencies.mjs";
import { runNode } from "./lib/programs.mjs";
import { runScript } from "./lib/script.mjs";

await runScript(async () => {
  await ensureDependencies();
  await runNode("scripts/build.mjs", ["--minify"]);
});
