import { readFile } from "node:fs/promises";
import type { Objection } from "../../review/proposals/proposal";
import { networkModeOf } from "../../task/config";
import { parseDockerfile } from "../../task/dockerfile";
import { MAX_TEXT_BYTES, type Task } from "../../task/task";
import type { Failure } from "../../workspace/errors";
import { hashEntry } from "../../workspace/tree";
import { type ActionName, ACTIONS } from "../actions";
import { isReadable, textOf } from "./bundle";

export const PARTS = {
  instruction: /^(steps\/[^/]+\/)?instruction\.md$/,
  fixtures: /^(environment|steps\/[^/]+\/workdir)\//,
  oracle: /^(steps\/[^/]+\/)?solution\//,
  tests: /^(steps\/[^/]+\/)?tests\//,
};
type Part = keyof typeof PARTS;

/** A change of size by less than this many characters says nothing of difficulty. */
const TELLING_CHARACTERS = 600;
const TELLING_LINE = 25;

/** What a part says, by path: text without comments and spacing, and a hash for the rest. */
async function substanceOf(task: Task, part: Part): Promise<Map<string, string>> {
  const substance = new Map<string, string>();
  for (const entry of task.files.filter(
    ({ path, kind }) => kind !== "folder" && PARTS[part].test(path),
  )) {
    const isSmall = entry.kind === "file" && entry.size <= MAX_TEXT_BYTES;
    const text = isSmall ? textOf(await readFile(entry.absolute)) : undefined;
    const isCode = /\.(sh|py|pl|rb)$|Dockerfile$/.test(entry.path);
    const lines = text?.split("\n").map((line) => line.trim());
    const said = lines?.filter((line) => line && !(isCode && line.startsWith("#"))).join("\n");
    substance.set(entry.path, said ?? (await hashEntry(entry)));
  }
  return substance;
}

async function hasEditableFixtures(task: Task): Promise<boolean> {
  for (const entry of task.files.filter(({ path }) => PARTS.fixtures.test(path))) {
    if (
      entry.kind !== "file" ||
      !isReadable(entry) ||
      /(Dockerfile|\.dockerignore)$/.test(entry.path)
    )
      continue;
    if (textOf(await readFile(entry.absolute))) return true;
  }
  return false;
}

interface Comparison {
  before: string;
  after: string;
  isSame: boolean;
}

async function comparePart(parent: Task, child: Task, part: Part): Promise<Comparison> {
  const [before, after] = await Promise.all([substanceOf(parent, part), substanceOf(child, part)]);
  return {
    before: [...before.values()].join("\n"),
    after: [...after.values()].join("\n"),
    isSame:
      before.size === after.size && [...before].every(([path, said]) => after.get(path) === said),
  };
}

async function compareParts(parent: Task, child: Task): Promise<Record<Part, Comparison>> {
  return {
    instruction: await comparePart(parent, child, "instruction"),
    fixtures: await comparePart(parent, child, "fixtures"),
    oracle: await comparePart(parent, child, "oracle"),
    tests: await comparePart(parent, child, "tests"),
  };
}

/** Objects where only words changed, and where the instruction gives the oracle away. */
export async function substanceObjections(parent: Task, child: Task): Promise<Objection[]> {
  const { instruction, fixtures, oracle, tests } = await compareParts(parent, child);
  if (fixtures.isSame && oracle.isSame && tests.isSame) {
    const [code, what] = instruction.isSame
      ? ["unchanged", "Nothing of substance"]
      : ["instruction-only", "Only the instruction"];
    return [
      {
        code,
        message: `${what} differs from the parent. The fixtures, the oracle and the tests must change with the instruction.`,
      },
    ];
  }
  const lines = oracle.after.split("\n").filter((line) => line.length >= TELLING_LINE);
  const told = lines.filter(
    (line) => instruction.after.includes(line) && !instruction.before.includes(line),
  );
  if (told.length <= lines.length / 2) return [];
  const message = "The instruction gives away most of the oracle.";
  return [{ code: "solution-stated", message, evidence: told.slice(0, 5).join("\n") }];
}

/** Whether the child's files can be the result of the action. Only rollouts show that they are. */
export async function actionObjections(
  parent: Task,
  child: Task,
  action: ActionName,
): Promise<Objection[]> {
  const lacking = await substanceObjections(parent, child);
  if (lacking.length) return lacking;
  const { instruction, fixtures, oracle, tests } = await compareParts(parent, child);
  const objections: Objection[] = [];
  const ignores = (how: string): number =>
    objections.push({ code: "ignores-action", message: `The child ignores ${action}: ${how}.` });
  const needed = {
    instruction,
    ...((await hasEditableFixtures(parent)) && { fixtures }),
    oracle,
    tests,
  };
  const same = Object.entries(needed).flatMap(([part, { isSame }]) => (isSame ? part : []));
  if (same.length) ignores(`its ${same.join(" and ")} must change too`);

  const dwarfs = (big: string, small: string): boolean =>
    big.length > 2 * small.length && big.length - small.length > TELLING_CHARACTERS;
  if (ACTIONS[action].projection === "reduce") {
    if ([oracle, tests].every(({ before, after }) => dwarfs(after, before))) {
      ignores("its oracle and its tests are both over twice the size of the parent's");
    }
  } else if ([oracle, tests].every(({ before, after }) => dwarfs(before, after))) {
    ignores("its oracle and its tests are both under half the size of the parent's");
  }
  return objections;
}

async function imagesOf(task: Task): Promise<string[]> {
  const dockerfiles = task.files.filter(
    ({ path, kind }) => kind === "file" && /(^|\/)Dockerfile$/.test(path),
  );
  const texts = await Promise.all(dockerfiles.map(({ absolute }) => readFile(absolute, "utf8")));
  return [
    task.config.environment.docker_image,
    ...texts.flatMap((text) => parseDockerfile(text).map(({ baseImage }) => baseImage)),
  ].filter((image) => image !== undefined);
}

/** How much of the network each phase may reach, from 0 for none. */
function reachOf({ config, parts }: Task): number[] {
  const usual = networkModeOf(config.environment);
  const most = (modes: (string | undefined)[]): number =>
    Math.max(...modes.map((mode) => ["no-network", "allowlist", "public"].indexOf(mode ?? usual)));
  return [
    most([usual]),
    most(parts.map(({ agent }) => agent.network)),
    most(parts.map(({ verifier }) => verifier.network)),
  ];
}

/** A model may not bring in an image or a network that the parent does without. A person may. */
export async function reachObjections(known: Task[], child: Task): Promise<Failure[]> {
  const images = [...new Set((await Promise.all(known.map(imagesOf))).flat())];
  const failures = (await imagesOf(child))
    .filter((image) => !images.includes(image))
    .map((image) => ({
      code: "new-image",
      message: `The child uses the image ${image}.`,
      remedy: `Keep to the parent's: ${images.join(", ")}.`,
    }));
  const isWider = reachOf(child).some((reach, phase) =>
    known.every((task) => reach > (reachOf(task)[phase] ?? 0)),
  );
  const message = "The child's task.toml allows more network than the parent's.";
  return isWider
    ? [...failures, { code: "new-network", message, remedy: "Keep its network_mode." }]
    : failures;
}
