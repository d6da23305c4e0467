// Writes the tasks of a Chain as the steps of one Harbor task.
import { chmod, readFile, rename } from "node:fs/promises";
import path from "node:path";
import { isDeepStrictEqual } from "node:util";
import { stringify } from "smol-toml";
import { SUBMIT } from "../../environment/environment";
import type { Runtime } from "../../environment/runtime";
import { TerminalEnvironment } from "../../environment/terminal";
import { kindOf } from "../../errors/causes";
import { toFailure } from "../../errors/errors";
import { writeAtomic } from "../../files/files";
import { parseToml, type TomlTable } from "../../files/toml";
import { networkModeOf, TASK_FILE } from "../../task/config";
import { SOLVE_SCRIPT } from "../../task/oracle";
import { hasFile, hasOracle, loadTask, readTaskText, type Task } from "../../task/task";
import type { Operation } from "../../util/operation";
import { writeImage } from "./chain-image";
import { OWN_SOLUTION, OWN_TESTS, solveScript, testScript } from "./chain-scripts";
import { copyContent } from "./copy";
import { notCarried } from "./refusal";

/** The container gets the most that any task asks for. */
const AMOUNTS = ["cpus", "memory_mb", "storage_mb"] as const;
const MAY_DIFFER = [...AMOUNTS, "build_timeout_sec", "workdir", "memory", "storage"];

/** Refuses tasks that cannot be steps of one task, as far as their settings tell. */
export function requireChainable(tasks: Task[]): void {
  for (const task of tasks) {
    const obstacle = [
      task.config.steps?.length && "has steps of its own",
      hasFile(task, "environment/docker-compose.yaml") && "has Compose services",
      task.steps[0]?.verifier.separate && "has a separate verifier",
      !hasOracle(task) && "has no oracle, so nothing shows that it can share a container",
    ].find((reason) => typeof reason === "string");
    if (obstacle) throw notCarried(`The Chain's task ${task.name} ${obstacle}.`);
  }
  const [first = {}, ...others] = tasks.map(({ config }): Record<string, unknown> => ({
    ...config.environment,
    network_mode: networkModeOf(config.environment),
    allow_internet: undefined,
    "solution.env": config.solution.env,
    "agent.user": config.agent.user,
  }));
  for (const other of others) {
    const differing = Object.keys({ ...first, ...other }).find(
      (key) => !MAY_DIFFER.includes(key) && !isDeepStrictEqual(first[key], other[key]),
    );
    if (differing) throw notCarried(`The Chain's tasks differ in ${differing}, in ${TASK_FILE}.`);
  }
}

export async function writeChain(
  runtime: Runtime,
  tasks: [Task, ...Task[]],
  copy: string,
  operation: Operation,
): Promise<void> {
  const workdirs: string[] = [];
  for (const task of tasks)
    workdirs.push((await runtime.prepare(task, operation)).blueprint.workdir);
  const [start = "/"] = workdirs;
  for (const [index, task] of tasks.entries()) {
    const folder = path.join(copy, "steps", stepName(task, index));
    const workdir = workdirs[index] ?? start;
    const hasMoved = workdirs.slice(0, index).some((earlier) => earlier !== workdir);
    const instruction = (await readTaskText(task, "instruction.md")).trimEnd();
    // Harbor has one working folder for all steps.
    const note = hasMoved ? `\n\nThe working folder for this task is ${workdir}.` : "";
    await writeAtomic(path.join(folder, "instruction.md"), `${instruction}${note}\n`);
    for (const part of ["tests", "solution"])
      await copyContent(task, path.join(folder, part), part);
    const { reward_key } = runtime.workspace.settings;
    await putBefore(path.join(folder, "tests/test.sh"), OWN_TESTS, testScript(workdir, reward_key));
    if (workdir !== start)
      await putBefore(path.join(folder, "solution/solve.sh"), OWN_SOLUTION, solveScript(workdir));
  }
  await writeAtomic(path.join(copy, TASK_FILE), `${await chainConfig(tasks, start)}\n`);
  try {
    await writeImage(runtime, tasks, copy, operation);
    await proveSteps(runtime, await loadTask(copy), tasks, operation);
  } catch (error) {
    const failure = toFailure(error);
    const { cause, inHarness } = kindOf(failure);
    if (cause !== "task" || inHarness) throw error;
    throw notCarried(`The Chain's tasks do not run in one container: ${failure.message}`);
  }
}

function stepName({ name }: Task, index: number): string {
  return `${index + 1}-${name.replace(/[^\w-]/g, "-").slice(0, 60)}`;
}

async function putBefore(script: string, newName: string, text: string): Promise<void> {
  const own = path.join(path.dirname(script), newName);
  await rename(script, own);
  // Envwright mends the line ends of an entry script as it uploads it, and this no longer is one.
  const bytes = (await readFile(own, "latin1")).replace(/^\xEF\xBB\xBF|\r(?=\n)/g, "");
  await writeAtomic(own, Buffer.from(bytes, "latin1"));
  await writeAtomic(script, text);
  for (const file of [own, script]) await chmod(file, 0o755);
}

async function chainConfig(tasks: [Task, ...Task[]], workdir: string): Promise<string> {
  const read = async (task: Task): Promise<TomlTable> =>
    parseToml(await readTaskText(task, TASK_FILE), TASK_FILE);
  const environments = tasks.map(({ config }) => config.environment);
  const most = AMOUNTS.map((key) => {
    const amounts = environments.flatMap((environment) => environment[key] ?? []);
    return [key, amounts.length ? Math.max(...amounts) : undefined] as const;
  });
  const steps = [];
  for (const [index, task] of tasks.entries()) {
    const { agent, verifier, artifacts } = await read(task);
    // A failed step ends the trial, and its 0 is then the final reward.
    const min_reward = index < tasks.length - 1 ? 1 : undefined;
    steps.push({ name: stepName(task, index), min_reward, artifacts, agent, verifier });
  }
  const first = await read(tasks[0]);
  return stringify({
    ...first,
    // Harbor sets the agent up once, as this user.
    agent: { user: tasks[0].config.agent.user },
    ...{ verifier: undefined, artifacts: undefined },
    multi_step_reward_strategy: "final",
    environment: {
      ...(first.environment as object | undefined),
      ...Object.fromEntries(most),
      ...{ memory: undefined, storage: undefined, workdir },
      build_timeout_sec: environments.reduce((sum, each) => sum + each.build_timeout_sec, 0),
    },
    steps,
  }).trimEnd();
}

/** Here each task starts in a new container. In a shared one, each must still need and get its work. */
async function proveSteps(
  runtime: Runtime,
  joined: Task,
  tasks: Task[],
  operation: Operation,
): Promise<void> {
  for (let solved = tasks.length; solved >= 0; solved--) {
    const environment = new TerminalEnvironment(runtime, joined, { withSolution: true }, operation);
    try {
      await environment.reset();
      for (let step = 0; step < solved; step++) {
        await environment.step({ command: SOLVE_SCRIPT });
        await environment.step(SUBMIT);
      }
      const { stepGrades, failure } = await environment.evaluate();
      if (failure)
        throw notCarried(`In one container, the Chain is not graded: ${failure.message}`);
      const passed = stepGrades.filter(({ rewards }) => rewards?.reward === 1).length;
      if (passed === solved) continue;
      const name = tasks[Math.min(passed, solved)]?.name ?? "";
      const fault =
        passed < solved ? "fails with its own oracle" : "passes with no work of its own";
      throw notCarried(`In one container with the rest of the Chain, ${name} ${fault}.`);
    } finally {
      await environment.close();
    }
  }
}
