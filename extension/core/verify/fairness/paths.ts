// Files that the tests need under a name that nothing tells the agent.
import path from "node:path";
import { hiddenPathMessage } from "../../task/lint/hidden-requirement";
import type { StepSurvey } from "../survey/survey";
import type { FairChange } from "./change";
import type { Work } from "./work";

const MAX_PATHS = 3;

/** `isGiven` says whether the instruction gives a path, in full or by a rule. */
export function unstatedPaths(
  { changes, tests, observed }: Pick<StepSurvey, "changes" | "tests" | "observed">,
  { told, solution }: Work,
  isGiven: (file: string) => boolean,
): FairChange[] {
  const isHidden = (file: string): boolean => {
    const { base, name } = path.posix.parse(file);
    // A name that a tool picks is the same for the agent, and one that other work refers to is free.
    const isReferredTo = changes.some(
      (other) => other.path !== file && other.after?.content?.includes(name),
    );
    return (
      observed.read.includes(file) &&
      !!tests.naming(file) &&
      isWrittenBy(solution, base) &&
      !isReferredTo &&
      !isGiven(file) &&
      !told.instruction.naming(file).length &&
      !told.imageHas(base)
    );
  };
  return changes
    .filter(({ path: file, before, after }) => !before && after?.kind === "file" && isHidden(file))
    .slice(0, MAX_PATHS)
    .map(({ path: file }) => {
      const { dir, base } = path.posix.parse(file);
      return {
        rule: "unstated-path",
        path: file,
        when: `${file} has another name, though neither the instruction nor the image gives that one`,
        fix: `Give that path in ${told.instruction.file}.`,
        isLikely: !told.mayKnowMore && !CONVENTIONAL.test(file),
        edits: [],
        movedTo: path.posix.join(dir, `my-${base}`),
        defect: hiddenPathMessage(file),
      };
    });
}

/** Where a program, and not the author, decides the name. */
const CONVENTIONAL =
  /^\/(etc|usr|var)\/|\/\.|\/(__\w+__\.py|setup\.(py|cfg)|pyproject\.toml|requirements\.txt|package\.json|go\.mod|Cargo\.toml|pom\.xml|CMakeLists\.txt|index\.html|README\.md|(docker-)?compose\.ya?ml|[^./]+)$/;

function isWrittenBy(solution: string, name: string): boolean {
  return solution
    .split("\n")
    .some(
      (line) => line.includes(name) && /(?<![->])>|\btee\b|["']w|write|save|to_csv|-o /.test(line),
    );
}
