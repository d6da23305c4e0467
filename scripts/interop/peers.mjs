// The Python environment that holds the real Harbor and the other peers.
import fs from "node:fs";
import path from "node:path";
import { withLock } from "../lib/claims.mjs";
import { MissingTool } from "../lib/errors.mjs";
import { installOnce } from "../lib/install-once.mjs";
import { CACHE, ROOT } from "../lib/paths.mjs";
import { capture, findProgram, succeeds } from "../lib/programs.mjs";
import { interruption, say } from "../lib/script.mjs";

const HOME = path.join(CACHE, "peers");
const PREFIX = path.join(HOME, "env");
const REQUIREMENTS = path.join(ROOT, "test/interop/requirements.txt");
const IS_RECENT = "import ensurepip, sys; sys.exit(sys.version_info < (3, 12))";

async function createEnvironment() {
  for (const name of ["python3.12", "python3.13", "python3"]) {
    // Finding it is not enough: a version manager's shim may stand for a Python that is not active.
    const python = findProgram(name);
    if (python && (await succeeds(capture(python, ["-c", IS_RECENT]))))
      return capture(python, ["-m", "venv", PREFIX]);
  }
  const conda = findProgram("micromamba", "mamba", "conda");
  if (!conda) {
    throw new MissingTool(
      "The peers need Python 3.12 or later, with venv.\nPut it on the PATH, or micromamba, mamba or conda so that it can be fetched.",
    );
  }
  const channel = ["--override-channels", "--channel", "conda-forge"];
  return capture(conda, ["create", "--yes", "--prefix", PREFIX, ...channel, "python=3.12", "pip"]);
}

async function install() {
  say(`Installing the peers into ${PREFIX}. This happens once and takes a minute or two.`);
  await createEnvironment();
  const pip = ["-m", "pip", "install", "--disable-pip-version-check"];
  await capture(path.join(PREFIX, "bin/python"), [...pip, "--requirement", REQUIREMENTS]);
}

/** The folder of the environment, which is made first if need be. */
export async function ensurePeers() {
  if (process.env.ENVWRIGHT_PEERS) return path.resolve(process.env.ENVWRIGHT_PEERS);
  const recipe = fs.readFileSync(REQUIREMENTS, "utf8");
  await withLock(path.join(HOME, "lock"), () => installOnce(PREFIX, recipe, install), interruption);
  return PREFIX;
}
