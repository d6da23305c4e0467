// The reference's answers in other forms that the instruction allows.
import { extname } from "node:path/posix";
import { parseAnswer } from "../formats/answer";
import type { FairChange } from "./change";
import type { Form } from "./form";
import { finalNewline, jsonSpacing, keyOrder, lineEnds, quoting, tablePadding } from "./layout";
import { paddedDay, precision, wholeNumbers } from "./numbers";
import { rowOrder } from "./row-order";
import type { Work, WorkFile } from "./work";

/** In the order in which they can be applied to one text. */
const FORMS: Form[] = [
  precision,
  wholeNumbers,
  paddedDay,
  rowOrder,
  keyOrder,
  jsonSpacing,
  tablePadding,
  quoting,
  lineEnds,
  finalNewline,
];

const SAME_BYTES = /\bbyte[- ](for|by|identical|exact)|\b(verbatim|identical to)\b/i;
/** Something else may depend on the file's bytes. */
const SEALS = /\b(checksums?|sha-?\d+\w*|md5\w*|signature|sign|commit|tarball)\b/i;

export function otherForms(work: Work): FairChange[] {
  const { files, told, solution } = work;
  const { instruction } = told;
  const isNamed = ({ path }: WorkFile): boolean => instruction.naming(path).length > 0;
  const answers = files.filter((file) => isNamed(file) && isComposed(file, work));
  // The tests may run that program again, and compare.
  const writesProgram = files.some((file) => file.format === "code" && isNamed(file));
  const guides = answers.length ? told.guides() : [];
  const noted = new Set<Form>();
  const changes = answers.flatMap((file) => {
    const { path, text } = file;
    const answer = parseAnswer(path, text);
    const others = answers.filter((other) => other !== file).map((other) => other.path);
    const brief = [told.about(path, others), ...guides.map((guide) => guide.text)].join("\n");
    if (!answer || SAME_BYTES.test(brief)) return [];
    // A model of the same type shows more of the form than its words say.
    const hasModel = guides.some(
      (guide) => extname(guide.path) === extname(path) && !/schema|readme/i.test(guide.path),
    );
    const isDoubtful = writesProgram || hasModel || SEALS.test(brief) || told.isTakenOver(path);
    return FORMS.flatMap((form): FairChange[] => {
      const other = form({ path, answer, brief, told, solution });
      if (!other || other.edit(text) === text) return [];
      const isLikely = other.isLikely && !isDoubtful;
      // Each note costs a grading, and one of a kind says enough.
      if (!isLikely && noted.has(form)) return [];
      if (!isLikely) noted.add(form);
      const { how, fix, edit } = other;
      const when = `${path} ${how}`;
      return [{ rule: "unfair-form", path, when, fix, isLikely, edits: [{ path, edit }] }];
    });
  });
  return [...changes, ...files.flatMap((file) => otherShebang(file, work) ?? [])];
}

function isComposed(file: WorkFile, work: Work): boolean {
  const { path, format, before } = file;
  const isData = format === "text" || format === "json" || /\.ya?ml$/.test(path);
  return isData && !before && !isCopy(file, work) && !work.told.hasProgramFor(path);
}

function isCopy({ text }: WorkFile, { told }: Work): boolean {
  const bytes = Buffer.from(text).toString("latin1");
  return told.files.some((file) => file.text === bytes);
}

function otherShebang(file: WorkFile, work: Work): FairChange | undefined {
  const { path, text, before } = file;
  const [line, env, program] =
    /^#! ?(?:(\/usr\/bin\/env )|(?:\/usr(?:\/local)?)?\/bin\/)(bash|python3|perl|node)$/m.exec(
      text.split("\n", 1).join(""),
    ) ?? [];
  if (!line || before?.startsWith(line) || isCopy(file, work)) return undefined;
  // Only of bash is it known where it lies.
  if (work.told.instruction.says(/#!|\/bin\/(ba)?sh\b/) || (env && program !== "bash"))
    return undefined;
  const other = env ? "#!/bin/bash" : `#!/usr/bin/env ${program ?? ""}`;
  return {
    rule: "unfair-form",
    path,
    when: `${path} starts with ${other}`,
    fix: "Run the script, and do not compare its first line.",
    // Another Python may come first on the path, and lack the packages.
    isLikely:
      program === "bash" && !work.told.isTakenOver(path) && !work.told.instruction.says(SEALS),
    edits: [{ path, edit: (all) => all.replace(line, other) }],
  };
}
