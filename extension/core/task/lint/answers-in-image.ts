import path from "node:path";
import { hashText, type TreeEntry } from "../../files/tree";
import { groupBy } from "../../util/group";
import { once } from "../../util/operation";
import { contextSources, type DockerInstruction, pathsMatching } from "../dockerfile";
import { type Build, buildsOf, stagesInUse, withoutInstruction } from "./builds";
import { found, type LintFinding, type QuickFix } from "./rules";
import type { LintInput } from "./source";

/** Tests often keep a copy of an input or a helper, so a copy is a leak only if it has such a name. */
const ANSWER_NAME =
  /(^|[/_.-])(expected|answers?|golden|solutions?|solve|oracle|truth)([/_.-]|$)|(^|\/)(test\.sh|test_outputs\.py|(check|grade|verify)\.\w+)$/i;
const GRADING_FOLDER = /^(steps\/[^/]+\/)?(tests|solution)\//;

export async function checkAnswersInImage(input: LintInput): Promise<LintFinding[]> {
  const build = (await buildsOf(input)).find(({ forAgent }) => forAgent);
  if (!build) return [];
  const told = (await input.source.texts(input.steps.map((taskStep) => taskStep.instructionFile)))
    .map(({ text }) => text)
    .join("\n");
  const instructions = stagesInUse(build, false).flatMap((stage) => stage.instructions);
  const originalOf = originalsIn(input);
  const findings: LintFinding[] = [];
  for (const [index, copy] of instructions.entries()) {
    const hiding = instructions
      .slice(index + 1)
      .filter(
        ({ keyword, text }) =>
          keyword === "RUN" && /\b(rm|shred|chmod\s+(-R\s+)?(0?[0-7]00|go?-r))/.test(text),
      );
    const copied = contextSources(copy)
      .flatMap((name) => pathsMatching(build.paths, name))
      .filter((file) => !build.ignores(file));
    for (const file of copied) {
      const original = await originalOf(path.posix.join(build.context, file));
      if (!original || told.includes(path.posix.basename(file))) continue;
      const names = [...file.split("/"), copy.args.at(-1) ?? file];
      if (
        hiding.some(({ args }) =>
          args.some((arg) => names.some((name) => arg === name || arg.endsWith(`/${name}`))),
        )
      )
        continue;
      findings.push(
        found("answers-in-image", {
          message: `${copy.keyword} gives the agent ${file}, which is the same as ${original}.`,
          fix: "Keep it out of the image: the tests and the solution are uploaded when they are needed.",
          file: build.file,
          line: copy.line,
          quickFix: await dockerignoreFix(input, build, copy, file),
        }),
      );
      break;
    }
  }
  return findings;
}

/** Gives the file of the tests or the solution that a file gives away. No file is read twice. */
function originalsIn({ source }: LintInput): (file: string) => Promise<string | undefined> {
  const answers = source.files.filter(
    (entry) =>
      GRADING_FOLDER.test(entry.path) && ANSWER_NAME.test(entry.path.replace(GRADING_FOLDER, "")),
  );
  const hashOf = async (file: string): Promise<string | undefined> => {
    const bytes = await source.bytes(file);
    return bytes && hashText(bytes);
  };
  const byHash = async (entries: TreeEntry[]): Promise<Map<string | undefined, string>> => {
    const paths = new Map<string | undefined, string>();
    for (const entry of entries) {
      const hash = await hashOf(entry.path);
      if (hash && !paths.has(hash)) paths.set(hash, entry.path);
    }
    return paths;
  };
  const bySize = new Map(
    [...groupBy(answers, ({ size }) => size)].map(([size, same]) => [
      size,
      once(() => byHash(same)),
    ]),
  );
  return async (file) => {
    const size = source.sizeOf(file);
    if (!size) return undefined;
    if (GRADING_FOLDER.test(file)) return file;
    return (await bySize.get(size)?.())?.get(await hashOf(file));
  };
}

async function dockerignoreFix(
  { source }: LintInput,
  build: Build,
  copy: DockerInstruction,
  file: string,
): Promise<QuickFix | undefined> {
  const sources = contextSources(copy);
  const holdsOnlyThis = (name: string): boolean =>
    pathsMatching(build.paths, name).every((match) => `${file}/`.startsWith(`${match}/`));
  if (!sources.some((name) => name !== "." && holdsOnlyThis(name))) {
    const rules = ((await source.text(build.ignoreFile)) ?? "").replace(/(?<=[^\n])$/, "\n");
    return {
      title: `Add ${file} to .dockerignore`,
      safe: false,
      files: { [build.ignoreFile]: `${rules}${file}\n` },
    };
  }
  if (sources.length > 1) return undefined;
  return {
    title: `Remove this ${copy.keyword}`,
    safe: false,
    files: { [build.file]: withoutInstruction(build.text, copy) },
  };
}
