// The Python environments that hold the real Harbor and the real OpenEnv. Their needs conflict.
import fs from "node:fs";
import path from "node:path";
import { withLock } from "../lib/claims.mjs";
import { findConda, installFromConda } from "../lib/conda.mjs";
import { MissingTool } from "../lib/errors.mjs";
import { installOnce } from "../lib/install-once.mjs";
import { CACHE, ROOT } from "../lib/paths.mjs";
import { capture, findProgram, succeeds } from "../lib/programs.mjs";
import { interruption, say } from "../lib/script.mjs";

const HOME = path.join(CACHE, "peers");
const IS_RECENT = "import ensurepip, sys; sys.exit(sys.version_info < (3, 12))";

/** @param {string} prefix */
async function createEnvironment(prefix) {
  for (const name of ["python3.12", "python3.13", "python3"]) {
    // Finding it is not enough: a version manager's shim may stand for a Python that is not active.
    const python = findProgram(name);
    if (python && (await succeeds(capture(python, ["-c", IS_RECENT]))))
      return capture(python, ["-m", "venv", prefix]);
  }
  if (!findConda()) {
    throw new MissingTool(
      "The peers need Python 3.12 or later, with venv.\nPut it on the PATH, or micromamba, mamba or conda so that it can be fetched.",
    );
  }
  return installFromConda(prefix, ["python=3.12", "pip"]);
}

/** @param {string} name @param {string} list a file in test/interop */
async function ensureEnvironment(name, list) {
  const [prefix, requirements] = [path.join(HOME, name), path.join(ROOT, "test/interop", list)];
  const install = async () => {
    say(`Installing ${list} into ${prefix}. This happens once and takes a minute or two.`);
    await createEnvironment(prefix);
    const pip = ["-m", "pip", "install", "--disable-pip-version-check"];
    await capture(path.join(prefix, "bin/python"), [...pip, "--requirement", requirements]);
  };
  const recipe = fs.readFileSync(requirements, "utf8");
  await withLock(path.join(HOME, "lock"), () => installOnce(prefix, recipe, install), interruption);
  return prefix;
}

/** The folder of Harbor's environment, which is made first if need be. */
export async function ensurePeers() {
  if (process.env.ENVWRIGHT_PEERS) return path.resolve(process.env.ENVWRIGHT_PEERS);
  return ensureEnvironment("env", "requirements.txt");
}

export function ensureOpenEnv() {
  return ensureEnvironment("openenv", "requirements-openenv.txt");
}

/** A folder with real chat templates. */
export function ensureTemplates() {
  return ensureUnpacked("templates");
}

export function ensurePyarrow() {
  return ensureUnpacked("pyarrow");
}

/** A folder of packages, unpacked by the Python of Harbor's environment. @param {string} name */
async function ensureUnpacked(name) {
  const python = path.join(await ensurePeers(), "bin/python");
  const folder = path.join(HOME, name);
  const requirements = path.join(ROOT, `test/interop/requirements-${name}.txt`);
  const pip = ["-m", "pip", "install", "--disable-pip-version-check", "--no-deps"];
  const install = async () => {
    await capture(python, [...pip, "--target", folder, "--requirement", requirements]);
  };
  const recipe = fs.readFileSync(requirements, "utf8");
  await withLock(path.join(HOME, "lock"), () => installOnce(folder, recipe, install), interruption);
  return folder;
}

/** The linter of GitHub's workflows, or undefined where it can be neither found nor fetched. */
export async function ensureActionlint() {
  const present = findProgram("actionlint");
  if (present || !findConda()) return present;
  const [prefix, packages] = [path.join(HOME, "actionlint"), ["actionlint"]];
  const install = async () => {
    await installFromConda(prefix, packages);
  };
  await withLock(
    path.join(HOME, "lock"),
    () => installOnce(prefix, packages, install),
    interruption,
  );
  return path.join(prefix, "bin/actionlint");
}
