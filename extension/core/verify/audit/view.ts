// What an agent sees at the start of a step. It is read from a container, as the agent's user, so
// the tests and the oracle cannot be in it.
import path from "node:path";
import { imageReferences } from "../../environment/images";
import { isBelow } from "../../sandbox/files";
import { namesPath } from "../../task/instruction";
import type { TextFile } from "../../task/lint/source";
import { readTaskText } from "../../task/task";
import { compareText, decodeText, isBinary } from "../../util/text";
import type { Experiments } from "../experiment/experiments";
import { isOfTheTask, placesInSystem } from "../survey/own-files";
import { readStartState } from "../survey/start-state";

export interface SeenFile {
  path: string;
  /** Unset for a binary file. */
  text?: string;
}

export interface AgentView {
  /** Those of the earlier steps, and then this one's. */
  instructions: TextFile[];
  images: string[];
  workdir: string;
  files: SeenFile[];
}

const TOP_FOLDER = /^\/(etc|home|opt|root|run|srv|tmp|usr|var|var\/log)?$/;

export function seenFile(file: string, content?: Buffer): SeenFile {
  return { path: file, text: !content || isBinary(content) ? undefined : decodeText(content) };
}

export async function readView(experiments: Experiments, stepIndex: number): Promise<AgentView> {
  const { task, operation } = experiments;
  const instructions = await Promise.all(
    task.steps.slice(0, stepIndex + 1).map(async ({ instructionFile: file }) => ({
      file,
      text: await readTaskText(task, file),
    })),
  );
  const text = instructions.map((one) => one.text).join("\n");
  const { workdir, files } = await experiments.inScenario(
    { stepIndex, solved: false },
    async ({ environment: { sandbox, agent } }) => ({
      workdir: agent.cwd,
      ...(await readStartState(sandbox.main, { ...agent, signal: operation.signal }, [])),
    }),
  );
  const places = placesInSystem(task, [text], workdir);
  const folders = [workdir, ...(text.match(/(?<![\w.:/$}-])\/[\w./+-]+/g) ?? [])]
    .map((place) => path.posix.resolve(place.replace(/\.$/, "")))
    .filter((place) => !TOP_FOLDER.test(place));
  // The rest belongs to the base image, which differs between machines and would spoil a recording.
  const isPointedTo = (file: string): boolean =>
    namesPath(text, file) || folders.some((folder) => isBelow(file, folder));
  const isNear = (file: string): number => Number(namesPath(text, file));
  return {
    instructions,
    images: await imageReferences(task),
    workdir,
    files: files
      .filter((file) => isOfTheTask(file.path, places) && isPointedTo(file.path))
      .sort((a, b) => isNear(b.path) - isNear(a.path) || compareText(a.path, b.path))
      .map((file) => seenFile(file.path, file.content)),
  };
}

/** Every text in which a requirement may be stated. */
export function statedIn({ instructions, files }: AgentView): TextFile[] {
  return [
    ...instructions.toReversed(),
    ...files.flatMap(({ path: file, text }) => (text ? [{ file, text }] : [])),
  ];
}
