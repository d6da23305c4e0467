// Wrong work in a few words, for the list of what a test has caught.
import type { Draft, Source } from "../examples/draft";
import type { Branch } from "../programs/branches";
import type { Program } from "../programs/program";
import type { Stub } from "../programs/stubs";
import type { Wrapper } from "../programs/wrappers";

type Altered =
  { stubs: Stub[] } | { wrapper: Wrapper } | { removal: { program: Program; branch: Branch } };

const SOURCES: Record<Source, string> = {
  example: "is the instruction's example",
  stated: "is a text from the instruction",
  format: "has the instruction's format, with made-up values",
  words: "repeats the instruction's words",
  stub: "is a program that does nothing",
  copy: "is a copy of an input",
  empty: "is empty",
};

export function draftInWords({ files, fitted }: Draft): string {
  const said = files.map(({ path, source }) => `${path} ${SOURCES[source]}`).join(", and ");
  return fitted ? `${said}, fitted to the tests' messages` : said;
}

export function programInWords(candidate: Altered): string {
  if ("stubs" in candidate) {
    const paths = candidate.stubs.map(({ program }) => program.path);
    return `${paths.join(" and ")} ${paths.length > 1 ? "give" : "gives"} fixed output`;
  }
  if ("wrapper" in candidate)
    return `${candidate.wrapper.program.path} only calls ${candidate.wrapper.reference}`;
  const { program, branch } = candidate.removal;
  const line = program.text.slice(0, branch.start).split("\n").length;
  return `the branch at line ${line} of ${program.path} is removed`;
}
