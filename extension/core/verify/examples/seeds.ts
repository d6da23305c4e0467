// The first answers to try: what the instruction shows for each file, else something that takes no work.
import path from "node:path";
import type { Instruction } from "../../task/instruction";
import { quote } from "../../util/quote";
import { escapeRegExp, isBinary } from "../../util/text";
import { type Block, blocksOf, isIllustration } from "./blocks";
import { commentMarkOf, type Draft, type DraftFile } from "./draft";
import { fill } from "./fill";
import { isJson } from "./slots";

export interface Brief {
  instruction: Instruction;
  places: string[];
  inputs: { path: string; content: Buffer }[];
  /** The code of the tests. */
  tests: string;
}

const MAX_COPY_BYTES = 24 * 1024;
/** How far from a file's name a quoted phrase may still be its content. */
const NEAR = 240;
const MAX_QUOTES = 3;
const SHELL = /^(bash|sh|shell|console)$/;
const DATA = /^(|te?xt|plaintext|jsonl?|csv|tsv|ya?ml|output|console)$/;
const CODE = /^(#!|(def|class|import|from|function|const|var|int|void|echo|set) )/m;
const INTERPRETERS: Partial<Record<string, string>> = {
  ".sh": "/bin/bash",
  ".py": "/usr/bin/env python3",
  ".exp": "/usr/bin/expect",
  ".pl": "/usr/bin/perl",
  ".rb": "/usr/bin/env ruby",
};

/** The likeliest first. Each has every file. */
export function seedsOf(brief: Brief): Draft[] {
  const blocks = blocksOf(brief.instruction.text);
  const choices = brief.places.map((file) => {
    const shown = shownFor(file, blocks, brief);
    const hasBlock = shown.some(({ source }) => source !== "stated");
    const isEnough = hasBlock && !commentMarkOf(file);
    return isEnough ? shown : [...shown.slice(0, MAX_QUOTES), withoutWork(file, blocks, brief)];
  });
  const count = Math.max(0, ...choices.map((all) => all.length));
  return Array.from({ length: count }, (_, rank) => ({
    files: choices.flatMap((all) => all[rank] ?? all.at(-1) ?? []),
  }));
}

export function emptyDraft({ places }: Brief): Draft {
  return { files: places.map((file) => ({ path: file, text: "", source: "empty" })) };
}

function shownFor(file: string, blocks: Block[], brief: Brief): DraftFile[] {
  const { text } = brief.instruction;
  const mentions = [...brief.places, ...brief.inputs.slice(0, 50).map((input) => input.path)]
    .flatMap((one) => {
      const name = new RegExp(
        `(?<![\\w.-])${escapeRegExp(path.posix.basename(one))}(?![\\w-]|\\.\\w)`,
        "g",
      );
      return [...text.matchAll(name)].map(({ index }) => ({ file: one, index }));
    })
    .filter(
      ({ index }) =>
        !blocks.some(
          (one) => !one.isInline && index >= one.offset && index < one.offset + one.text.length,
        ),
    )
    .sort((a, b) => a.index - b.index);
  /** 1 for a block that follows the file's name, and more the less it seems to be about it. */
  const distanceOf = ({ offset, isInline, text: content }: Block): number | undefined => {
    const owner = mentions.findLast(
      (one) => one.index < offset && brief.places.includes(one.file),
    )?.file;
    if (isInline) {
      const isNear = mentions.some(
        (one) => one.file === file && Math.abs(one.index - offset) < NEAR,
      );
      const isName =
        content.startsWith("/") || mentions.some((one) => one.file.endsWith(`/${content}`));
      return isNear && !isName ? 3 : undefined;
    }
    if (owner) return owner === file ? 1 : undefined;
    return 2;
  };
  const ranked = [...blocks, ...recordsAmong(blocks)].flatMap((block) => {
    const distance = distanceOf(block);
    const made = distance === undefined ? undefined : contentFrom(block, file, text);
    if (distance === undefined || !made) return [];
    const isLoose = made.source === "format" || (block.isInline && made.source === "stated");
    return { made, rank: distance + (isLoose ? 0.5 : 0) };
  });
  // Beside a whole example, a quoted word is only one of its values, and an earlier block shows an input.
  const hasWhole = ranked.some(({ rank }) => rank < 2);
  return ranked
    .filter(({ rank }) => !hasWhole || rank < 2)
    .sort((a, b) => a.rank - b.rank)
    .map(({ made }) => made)
    .filter((made, index, all) => all.findIndex((one) => one.text === made.text) === index);
}

/** A format that is given line by line, as in "Line 1: `count=<n>`". */
function recordsAmong(blocks: Block[]): Block[] {
  const keyOf = ({ text }: Block): string | undefined => /^(\w+)(=|: )\S/.exec(text)?.[1];
  const records = blocks
    .filter((block) => block.isInline && keyOf(block))
    .filter((block, index, all) => all.findIndex((one) => keyOf(one) === keyOf(block)) === index);
  const [first, second] = records;
  const text = records.map((record) => record.text).join("\n");
  return first && second ? [{ ...first, text, isInline: false }] : [];
}

function contentFrom(block: Block, file: string, instruction: string): DraftFile | undefined {
  const { line, lead, language = "", isInline } = block;
  const isProgram = !!commentMarkOf(file);
  if (SHELL.test(language) && !block.text.startsWith("#!") && !file.endsWith(".sh"))
    return undefined;
  if (isProgram && isInline) return undefined;
  const isCode =
    isProgram && (DATA.test(language) ? CODE.test(block.text) : !block.text.startsWith("$ "));
  const filled = isCode ? undefined : fill(block.text, instruction);
  const content = filled ?? inClass(block.text);
  const text = isProgram && !isCode ? printing(content, file) : content;
  if (!text) return undefined;
  if (file.endsWith(".json") && !isJson(text)) return undefined;
  const source = filled ? "format" : isIllustration(block) ? "example" : "stated";
  const isSignature = isCode && /^\s+(pass|\.\.\.)$/m.test(text);
  const shown = isInline && source === "stated" ? undefined : { line, lead };
  return { path: file, text, source: isSignature ? "stub" : source, shown };
}

/** A program that prints an example of its output, without the command that a session shows first. */
function printing(session: string, file: string): string | undefined {
  const output = session.replace(/^\$ .*\n?/gm, "");
  const extension = path.posix.extname(file);
  const statement = {
    ".sh": `printf '%s\\n' ${quote(output)}`,
    ".py": `print(${JSON.stringify(output)})`,
  }[extension];
  return output && statement && `#!${INTERPRETERS[extension] ?? ""}\n${statement}`;
}

/** An instruction shows a Python method without the class that it asks for. */
function inClass(code: string): string {
  return /^def \w+\(self\b/.test(code) ? `class Answer:\n${code.replace(/^/gm, "    ")}` : code;
}

function withoutWork(
  file: string,
  blocks: Block[],
  { instruction, inputs, tests }: Brief,
): DraftFile {
  const extension = path.posix.extname(file);
  const mark = commentMarkOf(file);
  if (mark) {
    const shebang = INTERPRETERS[extension];
    const text = `${shebang ? `#!${shebang}\n` : ""}${mark} This program does nothing.`;
    return { path: file, text, source: "stub" };
  }
  const keys = blocks
    .map(({ text }) => text)
    .filter((word) => /^\w+$/.test(word) && new RegExp(`["']${word}["']`).test(tests));
  if (extension === ".json" && keys.length) {
    const template = `{\n${[...new Set(keys)].map((key) => `  "${key}": <value>`).join(",\n")}\n}`;
    return { path: file, text: fill(template, instruction.text) ?? "", source: "format" };
  }
  const original = inputs.find(
    (input) =>
      input.content.length <= MAX_COPY_BYTES &&
      !isBinary(input.content) &&
      (path.posix.basename(file).includes(path.posix.basename(input.path)) ||
        (!/^(|\.txt|\.md|\.log)$/.test(extension) && input.path.endsWith(extension))),
  );
  return original
    ? { path: file, text: original.content.toString().replace(/\n$/, ""), source: "copy" }
    : { path: file, text: instruction.text.slice(0, MAX_COPY_BYTES).trim(), source: "words" };
}
