import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { COMMANDS, NEED_TRUST } from "../../../extension/editor/commands";
import { REPOSITORY, textOfFolder } from "../../support/workspace";

const read = (file: string) => fs.readFileSync(path.join(REPOSITORY, file), "utf8");
const { contributes } = JSON.parse(read("package.json"));
const declared: { command: string; title: string }[] = contributes.commands;
const source = textOfFolder(path.join(REPOSITORY, "extension/editor"));
const registered = ["showLog", ...COMMANDS.flatMap(({ names }) => names)].map(
  (name) => `envwright.${name}`,
);
const matches = (text: string, pattern: RegExp) => [
  ...new Set([...text.matchAll(pattern)].map((match) => match[1]!)),
];

test("every command that the manifest names is registered", () => {
  const named = matches(JSON.stringify(contributes), /ommand(?:":"|:)(envwright\.\w+)/g);
  expect(named.filter((id) => !registered.includes(id))).toEqual([]);
});

test("only the commands behind rows and keys have no title", () => {
  const untitled = registered.filter((id) => !declared.some(({ command }) => command === id));
  expect(untitled.sort()).toEqual([
    "envwright.openFromQueue",
    "envwright.reviewKey",
    "envwright.tasksKey",
  ]);
});

test("in Restricted Mode only the commands that read and show can run", () => {
  const free = registered.filter((id) => !NEED_TRUST.has(id)).map((id) => id.split(".")[1]!);
  // The two keys hand over to other commands, and the first checks for trust itself.
  expect(free.filter((name) => !/^(open|compare)[A-Z]/.test(name)).sort()).toEqual(
    [
      "reviewKey",
      "tasksKey",
      "clearFilter",
      "exportRejections",
      "filterTasks",
      "forgetModel",
      "getStarted",
      "groupByFinding",
      "listByVerdict",
      "nextProposal",
      "refresh",
      "reviewProposal",
      "showLog",
    ].sort(),
  );
});

test("every command that the code offers is registered", () => {
  const offered = [
    ...matches(source, /(?:executeCommand\(|open: \[)\s*"(envwright\.\w+)"/g),
    ...matches(source, /\b(?:execute|executeOnAll|onCommand)\(\s*"(\w+)"/g).map(
      (name) => `envwright.${name}`,
    ),
  ];
  expect(offered.length).toBeGreaterThan(10);
  expect(offered.filter((id) => !registered.includes(id))).toEqual([]);
});

test("every context key in a condition is set somewhere", () => {
  const conditions = matches(JSON.stringify(contributes), /(?:"when":"|onContext:)([^"]*)/g).join(
    " ",
  );
  const keys = matches(conditions, /(?<!== )(envwright\.\w+)/g);
  expect(
    keys.filter((key) => !matches(source, /setContext\(\s*"([\w.]+)"/g).includes(key)),
  ).toEqual([]);
});

test("every command that a message or the manual names by its title exists", () => {
  const texts = ["extension", "docs", "webview"].map((folder) =>
    textOfFolder(path.join(REPOSITORY, folder)),
  );
  const named = matches(texts.join("\n"), /["*]Envwright: ([A-Z][^"*\n]+?)…?["*]/g);
  const titles = declared.map(({ title }) => title.replace(/…$/, ""));
  expect(named.filter((title) => !titles.includes(title))).toEqual([]);
});

test("each step of the walkthrough has its page", () => {
  for (const { media } of contributes.walkthroughs[0].steps)
    expect(read(media.markdown)).toMatch(/^# /);
});
