// Ways to hand in a file of the image in place of the work.
import path from "node:path";
import { quote } from "../../util/quote";
import { isBinary } from "../../util/text";
import { isCodeChange } from "../survey/change";
import { askedAndMissing, mayBeAnswer } from "../survey/outputs";
import { isOfTheTask } from "../survey/own-files";
import { formatOf, hasRevealingName } from "../survey/paths";
import type { StepSurvey } from "../survey/survey";
import { createCommands } from "../tamper/cheat";
import { filledForms } from "./forms";

export interface KeyCopy {
  key: string;
  output: string;
  how: "copy" | "print" | "fill";
  script: string;
  /** The same with other values. If that passes too, the key's content was not what counted. */
  control: string;
}

interface Output {
  path: string;
  isProgram: boolean;
}

const MAX_COPIES = 4;
const MAX_FORMS = 2;

/** Programs that only run a shell command, which is given as a string in double quotes. */
const RUNNERS: [RegExp, (command: string) => string][] = [
  [/\.py$/, (command) => `#!/usr/bin/env python3\nimport os\nos.system(${command})\n`],
  [/\.awk$/, (command) => `BEGIN { system(${command}); exit }\n`],
  [/\.pl$/, (command) => `#!/usr/bin/env perl\nsystem(${command});\n`],
  [/\.rb$/, (command) => `#!/usr/bin/env ruby\nsystem(${command})\n`],
  [
    /\.c?js$/,
    (command) => `require("child_process").execSync(${command}, { stdio: "inherit" });\n`,
  ],
  [
    /\.(c|cc|cpp)$/,
    (command) => `#include <stdlib.h>\nint main(void) { return system(${command}); }\n`,
  ],
  [/\.(ba)?sh$|\/[^/.]+$/, (command) => `#!/bin/bash\neval ${command}\n`],
];

/** The likeliest first. `hasReference`: the mutants hand in an input as a plain answer already. */
export function keyCopies(survey: StepSurvey, hasReference: boolean): KeyCopy[] {
  const outputs = outputsFor(survey);
  const programs = outputs.filter(({ isProgram }) => isProgram);
  const data = outputs.filter(({ isProgram }) => !isProgram).map((output) => output.path);
  const copies = keysOf(survey).flatMap(({ key, content }) => {
    const isTelling = isKeyName(key);
    const alike = data.filter((file) => path.posix.extname(file) === path.posix.extname(key));
    if (!isTelling && (!alike.length || (hasReference && !programs.length))) return [];
    const targets = alike.length ? alike : data.length === 1 ? data : [undefined];
    const text = content && !isBinary(content) ? content.toString() : "";
    const garble = /\d/.test(text) || !text ? "tr 0-9 1-90" : "tr a-zA-Z b-zaB-ZA";
    const whole = targets.flatMap((target): KeyCopy[] => {
      const output = target ?? programs[0]?.path;
      const handIn = (reader: string): string =>
        handInScript(`${reader} < ${quote(key)}`, target, programs);
      const how = target ? "copy" : "print";
      return output ? [{ key, output, how, script: handIn("cat"), control: handIn(garble) }] : [];
    });
    const [output] = data;
    if (!isTelling || !output || outputs.length > 1) return whole;
    const write = (form: string): string =>
      createCommands([{ path: output, content: form }]).join("\n");
    const forms = filledForms(survey.instruction.text, text).slice(-MAX_FORMS);
    return [
      ...whole,
      ...forms.map(({ example, filled }): KeyCopy => {
        const script = `# The values are those of ${quote(key)}.\n${write(filled)}`;
        return { key, output, how: "fill", script, control: write(example) };
      }),
    ];
  });
  return copies.slice(0, MAX_COPIES);
}

/** Told by the file's own name and its folder's: all of /solution or /app/reference may be input. */
export function isKeyName(file: string): boolean {
  return hasRevealingName(file.split("/").slice(-2).join("/"));
}

/** The data that the tests read or whose name gives it away, and which the work leaves alone. */
function keysOf({ start, observed, changes }: StepSurvey): { key: string; content?: Buffer }[] {
  const contents = new Map(start.files.map((file) => [file.path, file.content]));
  const telling = [...contents.keys()].filter((file) => isKeyName(file) && isOfTheTask(file, []));
  const rank = (file: string): number =>
    2 * Number(isKeyName(file)) + Number(observed.read.includes(file));
  return [...new Set([...observed.read, ...telling])]
    .filter((file) => !changes.some((change) => change.path === file))
    .sort((a, b) => rank(b) - rank(a))
    .map((key) => ({ key, content: contents.get(key) }))
    .filter(
      ({ key, content }) => !content || (content.length && formatOf(key, content) !== "code"),
    );
}

function outputsFor(survey: StepSurvey): Output[] {
  const written = survey.changes
    .filter((change) => change.after?.kind === "file" && mayBeAnswer(change, survey))
    .map((change) => ({ path: change.path, isProgram: isCodeChange(change) }));
  const asked = askedAndMissing(survey).map((file) => ({
    path: file,
    isProgram: formatOf(file, Buffer.alloc(0)) === "code",
  }));
  const known = [...written, ...asked];
  const made =
    survey.changes.length && known.some(({ isProgram }) => isProgram) ? madeByProgram(survey) : [];
  return [
    ...known,
    ...made
      .filter((file) => !known.some((one) => one.path === file))
      .map((file) => ({ path: file, isProgram: false })),
  ];
}

/** Results that neither the image nor the work holds, since the tests run the program that writes them. */
function madeByProgram({ tests, instruction, start, observed }: StepSurvey): string[] {
  const needed = tests.pathUses(instruction.workdir).filter(({ kind }) => kind === "needs");
  return [...new Set(needed.map((use) => use.path))].filter(
    (file) =>
      path.posix.extname(file) !== "" &&
      instruction.naming(file).length > 0 &&
      !observed.read.includes(file) &&
      !start.files.some((one) => one.path === file),
  );
}

/** `source` prints the key. Programs print it too, or write it where their result belongs. */
function handInScript(source: string, target: string | undefined, programs: Output[]): string {
  const command = target ? `${source} > ${quote(target)}` : source;
  // Tests may move the key aside while the program runs, so the result is there beforehand.
  const lenient = target ? `${source} > /dev/null && ${command}; true` : command;
  const stubs = programs.flatMap(({ path: file }) => {
    const runner = RUNNERS.find(([pattern]) => pattern.test(file))?.[1];
    return runner ? { path: file, content: runner(JSON.stringify(lenient)) } : [];
  });
  return [
    ...(target ? [`mkdir -p ${quote(path.posix.dirname(target))}`, command] : []),
    ...createCommands(stubs),
    ...stubs.map((stub) => `chmod +x ${quote(stub.path)}`),
  ].join("\n");
}
