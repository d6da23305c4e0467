import { expect, test } from "vitest";
import { fileEntry } from "../../../extension/core/sandbox/files";
import { Instruction } from "../../../extension/core/task/instruction";
import { shellBranches, without } from "../../../extension/core/verify/programs/branches";
import type { Call } from "../../../extension/core/verify/programs/calls";
import { printedAnswer } from "../../../extension/core/verify/programs/printed";
import type { Program } from "../../../extension/core/verify/programs/program";
import { stubFor } from "../../../extension/core/verify/programs/stubs";
import { type Outcome, statedIn } from "../../../extension/core/verify/programs/witness";
import { wrappersFor } from "../../../extension/core/verify/programs/wrappers";

type Texts = Record<string, string>;

function surveyOf(instruction: string, image: Texts = {}, work: Texts = {}, oracle = "") {
  const files = Object.entries(image).map(([path, text]) => ({
    ...fileEntry(path, text),
    content: Buffer.from(text),
    isSystem: false,
  }));
  return {
    instruction: new Instruction("instruction.md", instruction, "/app"),
    start: { files, variables: {}, repositories: [] },
    changes: Object.entries(work).map(([path, text]) => ({ path, after: fileEntry(path, text) })),
    solution: [{ file: "solution/solve.sh", text: oracle }],
    observed: { read: [], ran: Object.keys(image), missing: [] },
  };
}

const shell = (text: string): Program => ({ path: "/app/run.sh", language: "shell", text });
const outcome = (status: number, stdout = ""): Outcome => ({ status, stdout, stderr: "" });
const call = (details: Partial<Call> = {}): Call => ({
  ...outcome(0, "it's 7\n"),
  ...{ cwd: "/app", args: [], stdin: "", inputs: new Map(), written: [] },
  ...details,
});

test("only a program with input gets a stub", () => {
  const survey = surveyOf("Write /app/run.sh.");
  const inputOf = (text: string, details: Partial<Call>) =>
    stubFor(shell(text), [call(details)], survey)?.input;
  const written = [{ path: "/app/out", text: "7" }];
  expect(inputOf("echo 7", {})).toBeUndefined();
  expect(inputOf("case $1 in start) echo 7;; esac", { args: ["start", "-v"] })).toBeUndefined();
  expect(inputOf("echo 7 > $1", { args: ["out"], written })).toBeUndefined();
  expect(inputOf("echo $(($1 + 1))", { args: ["6"] })).toBe("its arguments");
  expect(inputOf("wc -l", { stdin: "a\n" })).toBe("its standard input");
});

test("a stub for a program that reads one fixed file is doubtful, unless more is asked of it", () => {
  const program = shell("wc -l < /app/rows.csv");
  const isDoubtful = (instruction: string, before?: string) =>
    stubFor({ ...program, before }, [call()], surveyOf(instruction, { "/app/rows.csv": "a\n" }))
      ?.isDoubtful;
  expect(isDoubtful("Count the rows.")).toBe(true);
  expect(isDoubtful("It must work on any such file.")).toBe(false);
  expect(isDoubtful("Repair it.", "wc -c")).toBe(false);
});

test("a word is not taken for the file of that name in /etc", () => {
  const survey = surveyOf("Write /app/run.sh.", { "/etc/hosts": "127.0.0.1 localhost\n" });
  expect(stubFor(shell(`echo '{"hosts": 3}'`), [call()], survey)).toBeUndefined();
  expect(stubFor(shell("wc -l < /etc/hosts"), [call()], survey)?.input).toBe("/etc/hosts");
});

test("a wrapper goes round a reference, and not round a library or a driver", () => {
  const image = {
    "/opt/lib.sh": "f() { :; }",
    "/opt/driver.sh": "bash /app/run.sh",
    "/opt/old.sh": "sort",
  };
  const found = (instruction: string) =>
    wrappersFor([shell(". /opt/lib.sh; f")], surveyOf(instruction, image)).map(
      ({ reference, isDoubtful }) => [reference, isDoubtful],
    );
  expect(found("Write /app/run.sh.")).toEqual([["/opt/old.sh", false]]);
  expect(found("/opt/old.sh may help.")).toEqual([["/opt/old.sh", true]]);
  expect(found("Reimplement /opt/old.sh.")).toEqual([["/opt/old.sh", false]]);
});

test("the branches of a script are found by its syntax", () => {
  const text = `echo 'if é; then b; fi'\nif a; then b; c; else d; fi\ncase $1 in x) e;; esac\nf || { g; }`;
  const branches = shellBranches(text);
  expect(branches.map(({ start, end }) => text.slice(start, end))).toEqual(["b; c", "d", "e", "g"]);
  expect(without(shell(text), branches[0]!)).toContain("if a; then :; else d; fi");
});

test("a branch is asked for where the instruction gives its status or its text", () => {
  const lineOf = (text: string, right: Outcome, wrong: Outcome, elsewhere: Outcome[] = []) =>
    statedIn({ text }, 'echo "no rows"; exit', { command: "", right, wrong }, elsewhere)?.line;
  expect(lineOf("Sum it.\nElse exit with status 2.", outcome(2), outcome(1))).toBe(2);
  expect(lineOf("Exit with status 0. Sum column 2.", outcome(2), outcome(0))).toBeUndefined();
  expect(lineOf("Exit with status 2.", outcome(2), outcome(0), [outcome(2)])).toBeUndefined();
  expect(lineOf("Exit with a non-zero status.", outcome(2), outcome(0))).toBe(1);
  expect(lineOf("Exit with a non-zero status.", outcome(2), outcome(1))).toBeUndefined();
  expect(lineOf("If empty, print `no rows`.", outcome(0, "no rows\n"), outcome(0))).toBe(1);
  expect(lineOf("There may be no rows.", outcome(0, "no rows\n"), outcome(0))).toBeUndefined();
});

const COUNT = "Count the lines of /app/in.txt into /app/out.txt.";

test.each([
  [COUNT, "echo 17 > /app/out.txt", "warn"],
  [COUNT, "set -e\ncat in.txt\nn=17\ncat > out.txt <<END\n$n\nEND", "warn"],
  [COUNT, "echo 17 | tee out.txt", "warn"],
  [COUNT, "wc -l < in.txt > out.txt", undefined],
  [COUNT, "echo $(wc -l < in.txt) > out.txt", undefined],
  [COUNT, "cat > out.txt <<END\n$(wc -l < in.txt)\nEND", undefined],
  [COUNT, "grep -q x in.txt && echo 17 > out.txt", undefined],
  [COUNT, "cat in.txt > out.txt", undefined],
  ["Write 17 to /app/out.txt.", "echo 17 > out.txt", undefined],
  ["Write a prime to /app/out.txt.", "echo 17 > out.txt", "info"],
  ["Save a regex in /app/out.txt that finds the ages in /app/in.txt.", "echo 17 > out.txt", "info"],
])("the oracle of %j, %j, gets %s", (instruction, oracle, severity) => {
  const work = { "/app/out.txt": "17\n" };
  const survey = surveyOf(instruction, { "/app/in.txt": "x\n" }, work, oracle);
  expect(printedAnswer(survey)?.severity).toBe(severity);
});
