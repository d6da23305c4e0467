import path from "node:path";
import { contextSources, type DockerInstruction, pathsMatching } from "../dockerfile";
import { type Build, buildsOf, stagesInUse, withoutInstruction } from "./builds";
import { found, type LintFinding } from "./rules";
import type { LintInput, TaskSource } from "./source";

export async function checkCopySources(input: LintInput): Promise<LintFinding[]> {
  return (await buildsOf(input)).flatMap((build) =>
    stagesInUse(build, true)
      .flatMap((stage) => stage.instructions)
      .flatMap((copy) =>
        contextSources(copy)
          .filter((name) => isMissing(input.source, build, name))
          .map((name) => describe(build, copy, name)),
      ),
  );
}

function isMissing(source: TaskSource, build: Build, name: string): boolean {
  const inTask = path.posix.join(build.context, path.posix.join("/", name, "."), ".");
  // BuildKit lets a pattern match nothing, and files behind a link are not in our listing.
  const isBehindLink = source.files.some(
    (entry) => entry.kind === "link" && inTask.startsWith(`${entry.path}/`),
  );
  if (/[*?[]/.test(name) || inTask === build.context || isBehindLink) return false;
  return pathsMatching(build.paths, name).every(build.ignores);
}

function describe(build: Build, copy: DockerInstruction, name: string): LintFinding {
  const place = { file: build.file, line: copy.line };
  const opening = `${copy.keyword} names ${name}, which`;
  if (pathsMatching(build.paths, name).length) {
    const fix = `Take it out of ${build.ignoreFile}, or do not copy it.`;
    return found("copy-source-missing", {
      message: `${opening} ${build.ignoreFile} leaves out.`,
      fix,
      ...place,
    });
  }
  const message = `${opening} is not in the build context, ${build.context}/.`;
  if (!build.forAgent || !/^[./]*(tests|solution)(\/|$)/.test(name)) {
    return found("copy-source-missing", {
      message,
      fix: `Put it in ${build.context}/, or correct the name.`,
      ...place,
    });
  }
  const files = { [build.file]: withoutInstruction(build.text, copy) };
  return found("copy-source-missing", {
    message,
    fix: "Do not copy it: the tests and the solution are uploaded when they are needed.",
    quickFix:
      copy.args.length === 2
        ? { title: `Remove this ${copy.keyword}`, safe: false, files }
        : undefined,
    ...place,
  });
}
