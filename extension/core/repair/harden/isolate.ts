// Two ways to put the grader out of a root agent's reach, as functions from a task's texts to new ones.
import path from "node:path";
import { setTomlValue } from "../../files/toml-edit";
import { TASK_FILE } from "../../task/config";
import type { LintInput } from "../../task/lint/source";
import { agentRecipe, appendAsRoot, Declined, runInstruction, type Texts } from "../image-recipe";

const AGENT = "agent";
/** The folders in which tasks keep their work. All else is the system's, or the runner's. */
const WORK_FOLDER =
  /^\/(?:(?:home|opt|srv|mnt|usr\/src|var\/www)\/[\w.-]+|(?!(?:s?bin|boot|dev|etc|home|lib\w*|logs|mnt|opt|proc|root|run|solution|srv|sys|tests|tmp|usr|var)(?:\/|$))[\w.-]+)/;

/** What the built image tells. */
export interface Image {
  user: string;
  workdir: string;
}

/** The working folder, and the top folders of the other paths that the instruction gives. */
async function placesOf(
  { source, steps }: LintInput,
  { workdir }: Image,
): Promise<{ folders: string[]; temporary: string[] }> {
  const texts = await source.texts(steps.map(({ instructionFile }) => instructionFile));
  const named = texts.flatMap(({ text }) => text.match(/(?<![\w.:/~<-])(\/[\w.-]*\w){2,}/g) ?? []);
  const tops = named.flatMap((file) => WORK_FOLDER.exec(file)?.[0] ?? []);
  const isOwn = /^\/[\w./-]+$/.test(workdir) && !/^\/(root|tmp)$/.test(workdir);
  const folders = [...new Set([...(isOwn ? [path.posix.join(workdir, ".")] : []), ...tops])];
  return {
    folders: folders.filter((one) => !folders.some((top) => one.startsWith(`${top}/`))).sort(),
    temporary: [...new Set(named.flatMap((file) => /^\/tmp\/[^/]+/.exec(file)?.[0] ?? []))].sort(),
  };
}

/** The agent owns the task's folders and nothing else. The tests run as they did. */
export async function withNonRootAgent(input: LintInput, image: Image): Promise<Texts> {
  if (input.config.steps?.some(({ agent }) => agent.user !== undefined))
    throw new Declined("A step names its own user.");
  const { build, files } = await agentRecipe(input);
  const { folders } = await placesOf(input, image);
  const commands = [
    `{ id ${AGENT} || useradd --create-home --shell /bin/bash ${AGENT}; }`,
    ...folders.map((folder) => `mkdir -p ${folder} && chown -R ${AGENT}: ${folder}`),
  ];
  const lines = ["# The agent is not root, so it cannot replace what the tests run."];
  const toml = files[TASK_FILE] ?? (await input.source.text(TASK_FILE)) ?? "";
  return {
    ...files,
    [build.file]: appendAsRoot(build, [...lines, runInstruction(commands)], image.user),
    [TASK_FILE]: setTomlValue(toml, ["agent", "user"], AGENT, TASK_FILE),
  };
}

/** The tests get a fresh container of the same image, and only the task's folders from the agent's. */
export async function withSeparateVerifier(input: LintInput, image: Image): Promise<Texts> {
  const { config, source } = input;
  if (config.artifacts.length || source.has("tests/Dockerfile"))
    throw new Declined("The task has artifacts or a verifier's image of its own.");
  const { folders, temporary } = await placesOf(input, image);
  const artifacts = JSON.stringify([...folders, ...temporary]).replaceAll(",", ", ");
  const toml = ((await source.text(TASK_FILE)) ?? "")
    .replace(/^artifacts *= *\[\s*\]\n/m, "")
    // A key of the top level must come before every table.
    .replace(/^(#.*\n)*/, (comments) => `${comments}artifacts = ${artifacts}\n`);
  const keys = ["verifier", "environment_mode"];
  return { [TASK_FILE]: setTomlValue(toml, keys, "separate", TASK_FILE) };
}
