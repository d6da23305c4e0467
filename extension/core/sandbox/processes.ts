import type { Container } from "./sandbox";

export interface Process {
  pid: number;
  parent: number;
  session: number;
}

const KILL_ROUNDS = 8;
const LIST = 'for file in /proc/[0-9]*/stat; do read -r line < "$file" && echo "$line"; done 2>&-';

/** The live processes of a container, without the one that lists them. */
export async function listProcesses(container: Container): Promise<Process[]> {
  const { output } = await container.run(["sh", "-c", `echo $$; ${LIST}`], { user: "0" });
  const [ownPid, ...lines] = output.toString().split("\n");
  return lines.flatMap((line) => {
    // The name in brackets may hold anything, so the fields are counted from its end.
    const [, pid, parent, session] = /^(\d+) \(.*\) [^ZX] (\d+) \d+ (\d+) /.exec(line) ?? [];
    if (!pid || pid === ownPid) return [];
    return [{ pid: Number(pid), parent: Number(parent), session: Number(session) }];
  });
}

/** The process, its parent, and so on upward. */
export function ancestryOf(process: Process, all: Process[]): Process[] {
  const parent = all.find(({ pid }) => pid === process.parent);
  return parent ? [process, ...ancestryOf(parent, all)] : [process];
}

export async function sendSignal(
  container: Container,
  name: string,
  pids: number[],
): Promise<void> {
  await container.run(["sh", "-c", `kill -${name} ${pids.join(" ")}`], { user: "0" });
}

/** Kills what `isDoomed` picks, again and again, since it may start more in the meantime. */
export async function killProcesses(
  container: Container,
  isDoomed: (process: Process, all: Process[]) => boolean,
): Promise<void> {
  for (let round = 0; round < KILL_ROUNDS; round++) {
    const all = await listProcesses(container);
    const doomed = all.filter((process) => isDoomed(process, all)).map(({ pid }) => pid);
    if (!doomed.length) return;
    await sendSignal(container, "KILL", doomed);
  }
}

const LIST_COMMANDS = `for folder in /proc/[0-9]*; do
  [ "$folder" = /proc/$$ ] && continue
  line=; while IFS= read -r -d '' word; do line+="\${word//$'\\n'/ } "; done < "$folder/cmdline"
  echo "\${folder#/proc/} $line"
done 2>&-`;

/** The command line of each live process. */
export async function listCommands(
  container: Container,
): Promise<{ pid: number; command: string }[]> {
  const { output } = await container.run(["bash", "-c", LIST_COMMANDS], { user: "0" });
  return [...output.toString().matchAll(/^(\d+) (.*\S) *$/gm)].map(([, pid, command = ""]) => ({
    pid: Number(pid),
    command,
  }));
}
