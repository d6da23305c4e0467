import { debianVersionIfRoot } from "../lib/debian.mjs";
import { MissingTool, ScriptError } from "../lib/errors.mjs";
import { capture, findProgram, isExecutable, succeeds } from "../lib/programs.mjs";
import { say } from "../lib/script.mjs";

const ADVICE = "Install Chromium or Chrome, and put it on the PATH or name it in CHROMIUM.";
const MAC_APPS = ["Chromium", "Google Chrome"].map(
  (app) => `/Applications/${app}.app/Contents/MacOS/${app}`,
);

function findChromium() {
  const chosen = process.env.CHROMIUM;
  if (!chosen)
    return (
      findProgram("chromium", "chromium-browser", "google-chrome") ?? MAC_APPS.find(isExecutable)
    );
  const program = isExecutable(chosen) ? chosen : findProgram(chosen);
  if (!program) throw new ScriptError(`CHROMIUM is "${chosen}", which is not a program.`);
  return program;
}

async function installWithApt() {
  say("Installing Debian's chromium package on this system");
  const env = { ...process.env, DEBIAN_FRONTEND: "noninteractive" };
  try {
    // One source that is out of reach fails the update, though Debian's own may be fine.
    await succeeds(capture("apt-get", ["update"], { env }));
    const options = ["--yes", "--no-install-recommends", "--option=DPkg::Lock::Timeout=300"];
    await capture("apt-get", ["install", ...options, "chromium"], { env });
  } catch (error) {
    if (!(error instanceof ScriptError)) throw error;
    throw new MissingTool(`Chromium could not be installed: ${error.message}\n${ADVICE}`);
  }
  return "/usr/bin/chromium";
}

/** The path of Chromium, which root on Debian gets from apt if need be. */
export async function ensureChromium() {
  const found = findChromium();
  if (found) return found;
  if (debianVersionIfRoot()) return installWithApt();
  throw new MissingTool(`Chromium was not found.\n${ADVICE}`);
}
