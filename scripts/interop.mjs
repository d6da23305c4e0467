// npm run test:interop [-- [--all] [--only TEST_FILE] [TASK_FOLDER…]]
import fs from "node:fs";
import path from "node:path";
import { parseArgs } from "node:util";
import { canRunCluster, ensureClusterTools } from "./cluster/tools.mjs";
import { withEngine } from "./engine/index.mjs";
import { ensureSpareTools } from "./engine/spare.mjs";
import {
  ensureActionlint,
  ensureOpenEnv,
  ensurePeers,
  ensurePyarrow,
  ensureTemplates,
} from "./interop/peers.mjs";
import { debianVersionIfRoot } from "./lib/debian.mjs";
import { ensureDependencies } from "./lib/dependencies.mjs";
import { messageOf, ScriptError } from "./lib/errors.mjs";
import { ROOT } from "./lib/paths.mjs";
import { runNode, runNpm } from "./lib/programs.mjs";
import { runScript, say } from "./lib/script.mjs";
import { IN_CI } from "./test/no-skips.mjs";

function readArguments() {
  try {
    return parseArgs({
      allowPositionals: true,
      options: { all: { type: "boolean" }, only: { type: "string", multiple: true } },
    });
  } catch (error) {
    throw new ScriptError(
      `${messageOf(error)}\nUsage: npm run test:interop [-- [--all] [--only TEST_FILE] [TASK_FOLDER…]]`,
    );
  }
}

/** npm runs a script in the root, but the user typed the path where they stood. @param {string} given */
function existingFolder(given) {
  const folder = path.resolve(process.env.INIT_CWD ?? ".", given);
  if (!fs.existsSync(folder)) throw new ScriptError(`${folder} does not exist.`);
  return folder;
}

/** The corpus is other projects' data, so a clone does not have it. */
function findCorpus() {
  if (process.env.ENVWRIGHT_CORPUS) return existingFolder(process.env.ENVWRIGHT_CORPUS);
  const beside = path.join(ROOT, "../shared/corpus");
  if (fs.existsSync(beside)) return beside;
  say("The corpus tests are left out. To run them, set ENVWRIGHT_CORPUS to the corpus's folder.");
  return undefined;
}

/** The tests start the cluster themselves, so that it runs no longer than they do. */
async function prepareCluster() {
  if (canRunCluster()) return ensureClusterTools().then(() => true);
  const lack = "The test cluster needs root on Debian 12, and micromamba, mamba or conda.";
  if (IN_CI) throw new ScriptError(lack);
  say(`The Kubernetes tests are left out. ${lack}`);
  return false;
}

/** These tests start engines of their own, beside the one that the others use. */
async function prepareSpareEngines() {
  if (debianVersionIfRoot() === "12") return ensureSpareTools().then(() => true);
  const lack = "Engines in a namespace of their own need root on Debian 12.";
  if (IN_CI) throw new ScriptError(lack);
  say(`The tests of networks and ssh are left out. ${lack}`);
  return false;
}

async function prepareActionlint() {
  const program = await ensureActionlint();
  const lack = "They need actionlint, or micromamba, mamba or conda to fetch it.";
  if (!program && IN_CI) throw new ScriptError(`The GitHub Action's tests cannot run. ${lack}`);
  if (!program) say(`The GitHub Action's tests are left out. ${lack}`);
  return program;
}

await runScript(async () => {
  const { values, positionals } = readArguments();
  const otherTasks = positionals.map(existingFolder);
  const corpus = findCorpus();
  await ensureDependencies();
  await runNpm(["run", "--silent", "build"]);
  const settings = {
    ENVWRIGHT_PEERS: await ensurePeers(),
    ENVWRIGHT_OPENENV: await ensureOpenEnv(),
    ENVWRIGHT_PYARROW: await ensurePyarrow(),
    ENVWRIGHT_TEMPLATES: await ensureTemplates(),
    ENVWRIGHT_ACTIONLINT: await prepareActionlint(),
    ENVWRIGHT_CORPUS: corpus,
    ENVWRIGHT_TAKES_ALL: values.all ? "1" : "",
    ENVWRIGHT_OTHER_TASKS: otherTasks.join(path.delimiter),
  };
  const selection = [
    ...(values.only ?? []),
    ...(corpus ? [] : ["--exclude", "**/*.corpus.test.ts"]),
    ...(settings.ENVWRIGHT_ACTIONLINT ? [] : ["--exclude", "**/action.test.ts"]),
    ...((await prepareCluster()) ? [] : ["--exclude", "**/kubernetes.test.ts"]),
    ...((await prepareSpareEngines()) ? [] : ["--exclude", "**/engines.test.ts"]),
  ];
  await withEngine(({ env }) =>
    runNode("node_modules/vitest/vitest.mjs", ["run", "--project", "interop", ...selection], {
      env: { ...env, ...settings },
    }),
  );
});
