import { spawn } from "node:child_process";
import { once } from "node:events";
import { text } from "node:stream/consumers";
import { EnvwrightError, systemCode } from "../../errors/errors";
import { lastLines } from "../../util/text";
import { withoutCredentials } from "../address";

/** Set where a git hook started us, and meant for that repository. */
const OF_ANOTHER_REPOSITORY = /^GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|OBJECT_DIRECTORY)$/;

/** Streams what git prints. `location` names the repository in an error. */
export async function* runGit(
  args: string[],
  { location, signal, input }: { location: string; signal: AbortSignal; input?: string },
): AsyncIterable<Buffer> {
  const inherited = Object.entries(process.env).filter(
    ([name]) => !OF_ANOTHER_REPOSITORY.test(name),
  );
  const child = spawn("git", ["--literal-pathspecs", "-c", "tar.umask=022", ...args], {
    // A question for a password would wait unseen behind the progress bar, or in the editor.
    env: { ...Object.fromEntries(inherited), GIT_TERMINAL_PROMPT: "0" },
    windowsHide: true,
  });
  const stop = (): void => {
    child.kill();
    // Its helpers may hold the pipes open.
    child.stdout.destroy(signal.reason as Error);
  };
  signal.addEventListener("abort", stop);
  try {
    signal.throwIfAborted();
    await once(child, "spawn");
    // Its exit status tells why it stopped reading.
    child.stdin.on("error", () => undefined).end(input);
    const ended = Promise.all([text(child.stderr), once(child, "close")]);
    yield* child.stdout as AsyncIterable<Buffer>;
    const [complaint] = await ended;
    if (child.exitCode === 0) return;
    const address = withoutCredentials(location);
    const said = lastLines(complaint.trim(), 5).replace(/\w+:\/\/[^\s']+/g, withoutCredentials);
    throw new EnvwrightError(
      "git-failed",
      `git could not read ${address}: ${said.replace(/\s+/g, " ")}`,
      "Check the address and the revision. For a private repository, check that git can fetch it without asking for a password.",
    );
  } catch (error) {
    if (systemCode(error) !== "ENOENT") throw error;
    const remedy = "Install git, or download the repository as a tar file and import that.";
    throw new EnvwrightError("missing-program", "git is not installed.", remedy);
  } finally {
    signal.removeEventListener("abort", stop);
    child.kill();
  }
}
