// How a file of the image got there.
import path from "node:path";
import { contextSources, type DockerInstruction, pathsMatching } from "../../task/dockerfile";
import { isCode, type TaskSource, withoutComments } from "../../task/lint/source";
import { instructionsOf, type Recipe } from "../image-recipe";

export interface Copied {
  /** Its path in the task. */
  file: string;
  /** The build does nothing else with it, and works as well without it. */
  canLeave: boolean;
  /** The COPY that names this file alone. */
  instruction?: DockerInstruction;
}

/** The file of the build's context that was copied there unchanged, if there is just one. */
export async function copiedFrom(
  source: TaskSource,
  build: Recipe["build"],
  file: string,
  content: Buffer,
): Promise<Copied | undefined> {
  const context = source.below(build.context);
  const same = [];
  for (const entry of context.filter(({ size }) => size === content.length))
    if ((await source.bytes(entry.path))?.equals(content)) same.push(entry.path);
  const named = same.filter((one) => path.posix.basename(one) === path.posix.basename(file));
  const [found, second] = named.length ? named : same;
  if (!found || second) return undefined;

  const relative = (one: string): string => path.posix.relative(build.context, one);
  const all = build.stages.flatMap(({ instructions }) => instructions);
  const copies = all.filter((one) =>
    contextSources(one).some((name) => pathsMatching([relative(found)], name).length),
  );
  const [copy] = copies;
  if (!copy) return undefined;
  const names = contextSources(copy);
  const isAlone =
    names.length === 1 && path.posix.join("/", names[0] ?? "") === `/${relative(found)}`;
  // A file of another name is the source only if the COPY renames it.
  const isRenamed =
    isAlone && path.posix.basename(file) === path.posix.basename(copy.args.at(-1) ?? "");
  if (!named.length && !isRenamed) return undefined;

  const hasOthers = (name: string): boolean =>
    pathsMatching(
      context.map((entry) => relative(entry.path)),
      name,
    ).some((one) => one !== relative(found));
  const builders = [
    ...all.filter((one) => one !== copy).map(({ text }) => text),
    ...(await buildScripts(source, build)),
  ];
  const isUsed = [found, file].some((one) =>
    builders.some((text) => text.includes(path.posix.basename(one))),
  );
  return {
    file: found,
    instruction: isAlone ? copy : undefined,
    canLeave:
      copies.length === 1 &&
      instructionsOf(build).includes(copy) &&
      !isUsed &&
      (isAlone || names.every(hasOthers)),
  };
}

/** The programs of the context that the Dockerfile names in a RUN. */
async function buildScripts(source: TaskSource, build: Recipe["build"]): Promise<string[]> {
  const runs = runsOf(build).join("\n");
  return (await source.textsBelow(build.context))
    .filter((one) => isCode(one) && runs.includes(path.posix.basename(one.file)))
    .map(({ text }) => text);
}

function runsOf({ stages }: Recipe["build"]): string[] {
  return stages
    .flatMap(({ instructions }) => instructions)
    .flatMap(({ keyword, text }) => (keyword === "RUN" ? [text] : []));
}

const NEVER_THE_SAME =
  /\burandom\b|\/dev\/random|\bsecrets\.(token|choice|rand)|\buuid(gen|4|1)\b|\bopenssl (rand|gen|req)|\bssh-keygen\b|\bshuf\b|\$\(date\b(?![^)]* (-d|--date))|\.(utc)?now\(|\btime\.time\(|\.today\(|Math\.random|\bsrand\((time|\))/;
const RANDOM = /\brandom\.|\bfrom random\b|\$\{?RANDOM\b|\(\(\s*RANDOM\b/;
const SEEDED = /\b(seed|Random|RandomState|default_rng)\(\s*\w|\bRANDOM=/;

/** Whether what the build makes may differ from one build to the next. */
export async function mayVary(source: TaskSource, build: Recipe["build"]): Promise<boolean> {
  return [...runsOf(build), ...(await buildScripts(source, build))]
    .map(withoutComments)
    .some((text) => NEVER_THE_SAME.test(text) || (RANDOM.test(text) && !SEEDED.test(text)));
}
