// npm run build [-- --minify | --watch]
import path from "node:path";
import { parseArgs } from "node:util";
import * as esbuild from "esbuild";
import { bundles } from "./build/bundles.mjs";
import { thirdPartyNotices } from "./build/notices.mjs";
import { removeAllExcept, runtimeFiles, writeFiles } from "./build/output.mjs";
import { DIST } from "./lib/paths.mjs";

/** @param {esbuild.BuildOptions[]} builds */
async function buildOnce(builds) {
  // esbuild has already printed the errors of a build that it rejects.
  const results = await Promise.all(builds.map((options) => esbuild.build(options))).catch(() =>
    process.exit(1),
  );
  const notices = thirdPartyNotices(results.flatMap((result) => result.metafile ?? []));
  const files = [
    ...results.flatMap((result) => result.outputFiles ?? []),
    ...runtimeFiles(),
    { path: path.join(DIST, "THIRD-PARTY-NOTICES.txt"), text: notices },
  ];
  writeFiles(files);
  removeAllExcept(files);
}

/** @param {esbuild.BuildOptions[]} builds */
async function watch(builds) {
  // .vscode/tasks.json waits for these two lines before it starts the debugger.
  let running = 0;
  /** @type {esbuild.Plugin} */
  const writeAndReport = {
    name: "write-and-report",
    setup(build) {
      build.onStart(() => {
        if (running++ === 0) console.log("Build started");
      });
      build.onEnd((result) => {
        writeFiles(result.outputFiles ?? []);
        if (--running === 0) console.log("Build finished");
      });
    },
  };
  writeFiles(runtimeFiles());
  const contexts = await Promise.all(
    builds.map((options) =>
      esbuild.context({ ...options, plugins: [...(options.plugins ?? []), writeAndReport] }),
    ),
  );
  await Promise.all(contexts.map((context) => context.watch()));
}

const { values } = parseArgs({
  options: { minify: { type: "boolean", default: false }, watch: { type: "boolean" } },
});
await (values.watch ? watch : buildOnce)(bundles(values));
