import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { RULES } from "../../../extension/core/task/lint/rules";
import { listedTitle, titleOfRule } from "../../../extension/core/task/titles";

const CORE = path.resolve(import.meta.dirname, "../../../extension/core");
const read = (file: string) => fs.readFileSync(path.join(CORE, file), "utf8");
const matches = (text: string, pattern: RegExp) =>
  [...text.matchAll(pattern)].map(([, one]) => one!);
const namesIn = (text: string) => matches(text, /"([a-z]+(?:-[a-z\d]+)+)"/g);

test("every rule has a title of its own", () => {
  const sources = fs
    .readdirSync(CORE, { recursive: true, encoding: "utf8" })
    .filter((file) => file.endsWith(".ts"))
    .map(read)
    .join("\n");
  const rules = new Set([
    ...Object.keys(RULES),
    ...namesIn(read("task/kinds.ts")),
    ...matches(sources, /\brule:([^,;]+)/g).flatMap(namesIn),
    ...matches(sources, /"((?:mutant|tamper|leak|unstated|program|example)-[a-z-]+)"/g),
    // A failure becomes a finding, or a group of the queue, under its code.
    ...matches(read("errors/causes.ts"), /"?([a-z-]+)"?: \{ cause: "(?:task|machine)"/g),
    ...["leak-answer", "leak-solution", "leak-tests"],
  ]);
  expect(rules.size).toBeGreaterThan(110);
  expect([...rules].filter((rule) => !listedTitle(rule))).toEqual([]);
  expect(new Set([...rules].map(titleOfRule)).size).toBe(rules.size);
});

test("the code of any other failure is put in words", () => {
  expect(titleOfRule("mutant-garble")).toBe("Tests accept a wrong value");
  expect(titleOfRule("disk-full")).toBe("A check was stopped: disk full");
});
