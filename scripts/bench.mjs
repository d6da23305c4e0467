// npm run bench [-- ARGUMENTS]
import { withEngine } from "./engine/index.mjs";
import { ensureDependencies } from "./lib/dependencies.mjs";
import { runNode } from "./lib/programs.mjs";
import { runScript } from "./lib/script.mjs";

await runScript(async () => {
  await ensureDependencies();
  await runNode("scripts/build.mjs", ["--minify"]);
  await withEngine(({ env }) => runNode("scripts/bench/main.mjs", process.argv.slice(2), { env }));
});
