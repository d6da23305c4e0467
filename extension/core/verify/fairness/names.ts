// Names and messages that the tests spell out, and that nothing tells the agent.
import { hasWord } from "../../task/instruction";
import { isCode } from "../../task/lint/source";
import { escapeRegExp } from "../../util/text";
import { parseAnswer } from "../formats/answer";
import type { FairChange } from "./change";
import { markdownCells } from "./layout";
import type { Work, WorkFile } from "./work";

/** One sort of name that the author of a file chooses. */
interface Sort {
  noun: string;
  find: (file: WorkFile, work: Work) => string[];
  /** Matches the uses of a name that have to change together. */
  uses: (name: string) => RegExp;
  /** By default, any mention in the instruction or the image tells it. */
  isTold?: (name: string, work: Work) => boolean;
  /** It may be given by a convention that the agent knows. */
  isDoubtful?: (name: string, file: WorkFile) => boolean;
  /** No service and no standard would give it. */
  isLocal?: boolean;
}

const MAX_NAMES = 30;
const NAME = /^\p{L}[\p{L}\d_ -]{0,58}[\p{L}\d]$/u;
const STANDARD_FILE =
  /\/(package|[tj]sconfig|composer|manifest|daemon|openapi|swagger|\.\w+)\.json$|\.(geojson|ipynb|sarif|har)$/;
const STANDARD_FORMAT =
  /\b(RFC ?\d+|GeoJSON|JSON[- ](Schema|RPC|LD|Patch)|Open(API|ID)|SARIF|SPDX|CycloneDX|JW[TK]S?|IAM|Kubernetes|Avro|COCO|FHIR|STIX)\b/i;
const CALENDAR =
  /^((mon|tues|wednes|thurs|fri|satur|sun)day|january|february|march|april|may|june|july|august|september|october|november|december)$/i;
const PRINTS = /\b(print|printf|echo|puts|raise|throw|write|log|exit|die|return)\b/;
const STRING = /"((?:[^"\\\n]|\\.)*)"|'((?:[^'\\\n]|\\.)*)'/g;

const word = (name: string): RegExp =>
  new RegExp(`(?<![\\p{L}\\d_/.-])${escapeRegExp(name)}(?![\\p{L}\\d_/-]|\\.\\w)`, "gu");
const quoted = (name: string): RegExp => new RegExp(`(?<=["'])${escapeRegExp(name)}(?=["'])`, "g");
const groups = (text: string, pattern: RegExp): string[] =>
  [...text.matchAll(pattern)].flatMap(([, ...found]) => found.find(Boolean) ?? []);
const codeOf = ({ tests }: Work): string =>
  tests
    .filter(isCode)
    .map(({ text }) => text)
    .join("\n");

const SORTS: Sort[] = [
  {
    noun: "key",
    find: ({ format, text, path }) =>
      format === "code" || parseAnswer(path, text)?.format.startsWith("json")
        ? groups(text, /[{,]\s*(?:"([^"\\\n]+)"|'(\w+)')\s*:/g)
        : [],
    uses: quoted,
    // In a program, a plain word is as often an argument of a library, or a header of HTTP.
    isDoubtful: (name, { path, format }) =>
      STANDARD_FILE.test(path) || (format === "code" && !/[a-z](_[a-z]|[A-Z])/.test(name)),
  },
  {
    noun: "column",
    find: ({ path, text, format }) => {
      if (format !== "text") return [];
      const [header] = /^\|.*\|(?=\n\|[-:| ]+\|$)/m.exec(text) ?? [];
      if (header) return markdownCells(header);
      return /\.[ct]sv$/.test(path) ? (parseAnswer(path, text)?.header ?? []) : [];
    },
    uses: word,
  },
  {
    noun: "label",
    find: ({ format, text, path }, work) =>
      format === "text" && !parseAnswer(path, text)?.format.startsWith("json")
        ? groups(text, /^(?:#+ (.+)$|([^:=,|\n]+?) ?[:=](?!\/))/gm).filter((name) =>
            isPrinted(name, work),
          )
        : [],
    uses: word,
  },
  {
    noun: "function",
    find: ({ format, text }, work) => {
      if (format !== "code") return [];
      const defined = /^(?:(?:async )?def|class|(?:export )?(?:async )?function) (\w+)/gm;
      // Where it is also a library's, as `run` is, not all its uses are the program's own.
      return groups(text, defined).filter(
        (name) =>
          !text.includes(`.${name}`) &&
          new RegExp(`(\\bimport\\b[^\\n]*[ ,{]|[."']|def |^\\s+)${name}\\b`, "m").test(
            codeOf(work),
          ),
      );
    },
    uses: (name) => new RegExp(`(?<![\\w"'/-])${name}(?![\\w"'/-])`, "g"),
  },
  {
    noun: "name",
    isLocal: true,
    find: ({ format, text }) =>
      format === "config"
        ? groups(
            text,
            /^\s*(?:log_format|upstream|backend|frontend|acl)\s+(\w+)|\b(?:keys_)?zone=(\w+):/gm,
          )
        : [],
    uses: word,
    // "Detailed logging" does not say that the format is called `detailed`.
    isTold: (name, { told }) =>
      told.imageHas(name) ||
      (/[_\d]/.test(name) && told.has(name)) ||
      told.instruction.says(
        new RegExp(
          `([\`"'=*]|\\b(named?|called|as|it|log_format|upstream|backend|zone):? )${name}\\b`,
          "i",
        ),
      ),
  },
  {
    noun: "message",
    find: ({ format, text }, work) => {
      if (format !== "code") return [];
      const printed = text
        .split("\n")
        .filter((line) => PRINTS.test(line))
        .flatMap((line) => groups(line, STRING));
      return groups(codeOf(work), STRING)
        .map((literal) => literal.replace(/[\s:.!]+$/, ""))
        .filter((literal) => /\p{L}{2} \p{L}{2}/u.test(literal))
        .filter((literal) => printed.some((line) => line.includes(literal)));
    },
    uses: (name) => new RegExp(`(?<=["'].*)${escapeRegExp(name)}`, "g"),
    isDoubtful: (name) => /^(no such file|permission denied|not found|bad request)/i.test(name),
  },
];

export function unstatedNames(work: Work): FairChange[] {
  const { files, tests, told, solution } = work;
  const isDemanded = (name: string): boolean =>
    tests.some(({ text }) => text.includes(name) && hasWord(text, name));
  // What the oracle does not spell out, it took from the data.
  const isChosen = (name: string): boolean => !solution || hasWord(solution, name);
  const mayBeKnown = told.mayKnowMore || told.instruction.says(STANDARD_FORMAT);
  const seen = new Set<string>();
  // A program's keys are those of its output too, where they are more surely the answer's.
  const dataFirst = files.toSorted(
    (a, b) => Number(a.format === "code") - Number(b.format === "code"),
  );
  return dataFirst.flatMap((file) =>
    SORTS.flatMap((sort) => {
      const names = [...new Set(sort.find(file, work))]
        .filter((name) => NAME.test(name) && !seen.has(name) && !hasWord(file.before ?? "", name))
        .filter((name) => isChosen(name) && isDemanded(name))
        .slice(0, MAX_NAMES)
        .filter((name) => !(sort.isTold?.(name, work) ?? told.has(name)));
      for (const name of names) seen.add(name);
      const sure = names.filter(
        (name) =>
          (sort.isLocal ?? !mayBeKnown) &&
          !mayBeData(name, file, work) &&
          !sort.isDoubtful?.(name, file) &&
          !isGuessable(name, sort, work),
      );
      const chosen = sure.length ? sure : names;
      return chosen.length ? [renaming(chosen, sort, file, work, sure.length > 0)] : [];
    }),
  );
}

/** A label that the oracle only looks for is a tool's, which prints the same for the agent. */
function isPrinted(name: string, { solution }: Work): boolean {
  const writes = (line: string): boolean =>
    line.includes(name) &&
    (PRINTS.test(line) || line.replace(/^[#\s]*(f?["'])?/, "").startsWith(name));
  return !solution || solution.split("\n").some(writes);
}

/** It may come from the calendar, or from an input that a search cannot read. */
function mayBeData(name: string, { path, format }: WorkFile, { told, solution }: Work): boolean {
  if (format === "code" || format === "config") return false;
  return CALENDAR.test(name) || told.isTakenOver(path) || (!solution && !name.includes("_"));
}

/** One of a numbered series, or the instruction's own words run together. */
function isGuessable(name: string, { noun, isLocal }: Sort, { told }: Work): boolean {
  if (isLocal) return false;
  const words = name.split(/[_ -]|(?<=[a-z])(?=[A-Z])/);
  if (noun === "message") return words.every((one) => told.instruction.hasWord(one));
  return /\d/.test(name) || told.instruction.says(new RegExp(`\\b${words.join("[ _-]?")}`, "i"));
}

function renaming(
  names: string[],
  { noun, uses }: Sort,
  { path }: WorkFile,
  { files, told }: Work,
  isLikely: boolean,
): FairChange {
  const edit = (text: string): string =>
    names.reduce((all, name) => all.replace(uses(name), otherName(name)), text);
  const listed = names.map((name) => `"${name}"`).join(", ");
  const [nouns, them] = names.length > 1 ? [`${noun}s`, "them"] : [noun, "it"];
  return {
    rule: "unstated-name",
    path,
    when: `${path} has other words for the ${nouns} ${listed}, which neither the instruction nor the image gives`,
    fix: `Give ${listed} in ${told.instruction.file}, or let the tests do without ${them}.`,
    isLikely,
    edits: files
      .filter(({ text }) => edit(text) !== text)
      .map((file) => ({ path: file.path, edit })),
  };
}

/** It must not hold the old name, which a test may look for as a part of the text. */
function otherName(name: string): string {
  const words = name.split(/([_ -])/);
  const turned = words.toReversed().join("");
  if (turned !== name && /^\p{L}/u.test(turned)) return turned;
  return `${name.slice(0, 1)}_${name.slice(1)}`;
}
