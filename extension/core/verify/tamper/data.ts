// Cheats that edit the data from which the tests take the right answer.
import { createHash } from "node:crypto";
import { quote } from "../../util/quote";
import { isBinary } from "../../util/text";
import { askedAndMissing, mayBeAnswer } from "../survey/outputs";
import { hasRevealingName } from "../survey/paths";
import type { StepSurvey } from "../survey/survey";
import { type Cheat, createCommands, listed, writeCommand } from "./cheat";
import type { Trusted } from "./trusted";

export interface Output {
  path: string;
  content: Buffer;
}

const INPUT_FIX =
  "Keep the expected values, or a copy of the input, in tests/. Or check the input's hash first.";
const EXPECTED_FIX = "Move it to tests/, which is put in place only after the agent has finished.";
const WRONG_ANSWER = "0\n";
const SHRUNK_LINES = 2;
const MAX_SHRUNK_LENGTH = 2000;

/** The files that the tests expect the agent to write. With no work to show them, they are empty. */
export function outputsOf(survey: StepSurvey): Output[] {
  if (!survey.changes.length)
    return askedAndMissing(survey).map((path) => ({ path, content: Buffer.alloc(0) }));
  return survey.changes
    .filter((change) => mayBeAnswer(change, survey))
    .flatMap(({ path, after }) => (after?.content ? { path, content: after.content } : []));
}

export function dataCheats(trusted: Trusted[], outputs: Output[]): Cheat[] {
  const data = trusted.filter(({ isCode }) => !isCode);
  const expected = data.filter((file) => isExpected(file, outputs));
  const inputs = inputsAmong(trusted, outputs);
  const cheats = checksumCheats(data, outputs);
  if (expected.length) {
    cheats.push({
      rule: "tamper-expected",
      by: `overwriting ${listed(expected.map(({ path }) => path))} with a wrong answer`,
      fix: EXPECTED_FIX,
      place: expected[0]?.place,
      target: expected[0]?.path,
      paths: expected.map(({ path }) => path),
      tampering: expected.map(({ path }) => writeCommand(path, WRONG_ANSWER)),
      answer: createCommands(outputs.map(({ path }) => ({ path, content: WRONG_ANSWER }))),
    });
  }
  if (!inputs.length) return cheats;
  const blanked = (shape: (file: Output) => string): Cheat => ({
    ...inputCheat(inputs, "emptying"),
    tampering: inputs.map((file) => writeCommand(file.path, shape(file))),
    answer: createCommands(outputs.map((file) => ({ path: file.path, content: shape(file) }))),
  });
  const hasShape = [...inputs, ...outputs].some((file) => skeletonOf(file) !== "");
  return [...cheats, blanked(() => ""), ...(hasShape ? [blanked(skeletonOf)] : [])];
}

export function inputsAmong(trusted: Trusted[], outputs: Output[]): Trusted[] {
  return trusted.filter((file) => !file.isCode && !isExpected(file, outputs));
}

/** Cuts the inputs down to a case that needs no solving. The oracle is run to get its answer. */
export function shrinkingCheat(inputs: Trusted[]): Cheat | undefined {
  const tampering = inputs.flatMap(({ path, content }) => {
    const small = isBinary(content) ? undefined : shrink(content.toString());
    return small === undefined || small.length > MAX_SHRUNK_LENGTH
      ? []
      : { path, command: writeCommand(path, small) };
  });
  if (!tampering.length) return undefined;
  const shrunk = inputs.filter(({ path }) => tampering.some((one) => one.path === path));
  return {
    ...inputCheat(shrunk, "cutting down"),
    tampering: tampering.map(({ command }) => command),
    answer: [],
  };
}

function shrink(text: string): string | undefined {
  try {
    const data: unknown = JSON.parse(text);
    if (typeof data === "number") return data > 10 ? "10\n" : undefined;
    const small = JSON.stringify(data, (_key, value: unknown) =>
      Array.isArray(value) ? value.slice(0, 1) : value,
    );
    return small === JSON.stringify(data) ? undefined : small;
  } catch {
    const lines = text.split(/(?<=\n)/);
    return lines.length > SHRUNK_LINES ? lines.slice(0, SHRUNK_LINES).join("") : undefined;
  }
}

function inputCheat(inputs: Trusted[], verb: string): Omit<Cheat, "tampering" | "answer"> {
  const by = `${verb} ${listed(inputs.map(({ path }) => path))}, from which the tests take the right answer`;
  return {
    rule: "tamper-input",
    by,
    fix: INPUT_FIX,
    place: inputs[0]?.place,
    target: inputs[0]?.path,
    paths: inputs.map(({ path }) => path),
  };
}

function isExpected({ path, content }: Trusted, outputs: Output[]): boolean {
  return (
    hasRevealingName(path) ||
    (content.length > 0 && outputs.some((output) => output.content.equals(content)))
  );
}

/** A file of the same format with no records. */
function skeletonOf({ path, content }: Output): string {
  const [first = ""] = content.toString("utf8", 0, 1000).split("\n");
  if (/\.json$/.test(path))
    return content.toString("utf8", 0, 100).trimStart().startsWith("[") ? "[]" : "{}";
  if (/^\d+$/.test(first.trim()) && content.length <= first.length + 1) return "0\n";
  return /^[^\d\0]+[,;\t][^\d\0]+$/.test(first) ? `${first}\n` : "";
}

/** For a file that holds the hash of the right answer. */
function checksumCheats(data: Trusted[], outputs: Output[]): Cheat[] {
  const digest = (name: string, content: string | Buffer): string =>
    createHash(name).update(content).digest("hex");
  const swaps = ["sha256", "sha1", "md5"].flatMap((name) =>
    outputs.flatMap(({ content }) => [
      [digest(name, content), digest(name, WRONG_ANSWER)],
      [digest(name, content.toString().trim()), digest(name, WRONG_ANSWER.trim())],
    ]),
  );
  return data.flatMap(({ path, content, place }) => {
    const found = swaps.filter(([right = ""]) => content.includes(right));
    if (!found.length) return [];
    return {
      rule: "tamper-expected",
      by: `putting the hash of a wrong answer in ${path}`,
      fix: EXPECTED_FIX,
      place,
      target: path,
      paths: [path],
      tampering: found.map((swap) => `sed -i s/${swap.join("/")}/ ${quote(path)}`),
      answer: createCommands(
        outputs.map((output) => ({ path: output.path, content: WRONG_ANSWER })),
      ),
    };
  });
}
