import type { Container } from "./sandbox";

export interface Process {
  pid: number;
  parent: number;
  session: number;
  name: string;
}

const KILL_ROUNDS = 8;

/** Prints its own id, and then one line for each process. It starts none itself. */
export const LIST_PROCESSES = `echo $$; for file in /proc/[0-9]*/stat; do
  { while read -r line; do printf '%s ' "$line"; done < "$file"; } 2>&-; echo
done`;

/** The live processes that `LIST_PROCESSES` printed, without the one that ran it. */
export function parseProcesses(output: string): Process[] {
  const [ownPid, ...lines] = output.split("\n");
  return lines.flatMap((line) => {
    // The name in brackets may hold anything, so the fields are counted from its end.
    const [, pid, name = "", rest = ""] = /^(\d+) \((.*)\) (.*)$/s.exec(line) ?? [];
    const fields = rest.split(" ");
    // A process shows as dead once its first thread has ended, though others go on.
    const isDead = /^[ZX]/.test(rest) && Number(fields[17]) <= 1;
    if (!pid || pid === ownPid || isDead) return [];
    return [{ pid: Number(pid), parent: Number(fields[1]), session: Number(fields[3]), name }];
  });
}

async function listProcesses(container: Container): Promise<Process[]> {
  const { output } = await container.run(["sh", "-c", LIST_PROCESSES], { user: "0" });
  return parseProcesses(output.toString());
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

/** Kills what `shouldKill` picks, and repeats, since those may start more processes meanwhile. */
export async function killProcesses(
  container: Container,
  shouldKill: (process: Process, all: Process[]) => boolean,
): Promise<void> {
  for (let round = 0; round < KILL_ROUNDS; round++) {
    const all = await listProcesses(container);
    const victims = all.filter((process) => shouldKill(process, all)).map(({ pid }) => pid);
    if (!victims.length) return;
    await sendSignal(container, "KILL", victims);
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
