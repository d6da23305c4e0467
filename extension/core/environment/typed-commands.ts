// What a person has typed at a terminal, from bash's own history: keystrokes would miss completion.
import type { TerminalEnvironment } from "./terminal";

/** Kept in memory, so that it does not show as a change to the task's files. */
const HISTORY_FILE = "/dev/shm/.envwright-history";

/** Pass to `openTerminal`. It is set at each prompt, since an image's .bashrc may set its own. */
export const KEEP_HISTORY = {
  HISTFILE: HISTORY_FILE,
  PROMPT_COMMAND: `shopt -s cmdhist lithist; HISTCONTROL= HISTIGNORE= HISTTIMEFORMAT= HISTSIZE=-1; history -a ${HISTORY_FILE}`,
};

export async function typedCommands({ sandbox, agent }: TerminalEnvironment): Promise<string[]> {
  const { exitCode, output } = await sandbox.main.run(["cat", HISTORY_FILE], agent);
  if (exitCode !== 0) return [];
  // A time stamp opens each entry, so one may span lines.
  return output
    .toString("utf8")
    .split(/^#\d{10,}\n/m)
    .map((entry) => entry.replace(/\n+$/, ""))
    .filter(Boolean);
}
