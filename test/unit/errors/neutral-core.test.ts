// The core serves two front ends, so its messages carry actions and name no command or flag.
import fs from "node:fs";
import path from "node:path";
import type { Command } from "commander";
import ts from "typescript";
import { expect, test } from "vitest";
import { createProgram } from "../../../extension/cli/program";
import { withAction } from "../../../extension/cli/remedies";
import { actionSchema, OPTIONS } from "../../../extension/core/errors/remedies";
import { REPOSITORY } from "../../support/workspace";

const CORE = path.join(REPOSITORY, "extension/core");

/** Text that is written into a generated file, or that is about another program's flag. */
const ALLOWED = [
  "datasets/sources/git.ts: --template",
  "datasets/sources/git.ts: --verify",
  "repair/hide/history.ts: --all",
  "repair/seal/grader.ts: --seed",
  "repair/seal/layers.ts: --no-cache",
  "task/changed.ts: --verify",
  "harness/harbor/bake.ts: envwright export",
  "sandbox/docker/ssh.ts: --host",
  "verify/leak/history.ts: --batch",
  "verify/leak/history.ts: --all",
];

const withSubcommands = (command: Command): Command[] => [
  command,
  ...command.commands.flatMap(withSubcommands),
];

const program = await createProgram();
const flags = withSubcommands(program)
  .slice(1)
  .flatMap(({ options }) => options.flatMap(({ long }) => long ?? []));
const commands = program.commands.map((command) => command.name());
const OURS = new RegExp(
  [
    `\\benvwright (${commands.join("|")})\\b`,
    `(?<![\\w-])(${flags.join("|")})(?![\\w-])`,
    "Envwright: [A-Z]",
    "(on|On) the command line",
  ].join("|"),
  "g",
);

function mentionsIn(code: string): string[] {
  const mentions: string[] = [];
  const visit = (node: ts.Node): void => {
    if (ts.isStringLiteral(node) || ts.isTemplateLiteralToken(node))
      mentions.push(...(node.text.match(OURS) ?? []));
    ts.forEachChild(node, visit);
  };
  visit(ts.createSourceFile("core.ts", code, ts.ScriptTarget.Latest));
  return mentions;
}

test("no string in the core names a command or a flag of the front ends", () => {
  const mentions = fs
    .readdirSync(CORE, { recursive: true, encoding: "utf8" })
    .filter((file) => file.endsWith(".ts"))
    .flatMap((file) =>
      mentionsIn(fs.readFileSync(path.join(CORE, file), "utf8")).map(
        (mention) => `${file.replaceAll(path.sep, "/")}: ${mention}`,
      ),
    );
  expect(mentions.filter((mention) => !ALLOWED.includes(mention))).toEqual([]);
});

test("the search sees strings and templates, but not comments or other programs' flags", () => {
  const code = `// --policy
    const a = ['Run "envwright doctor".', \`\${a} or --jobs\`, "pytest --noconftest"];`;
  expect(mentionsIn(code)).toEqual(["envwright doctor", "--jobs"]);
});

test("every command and flag that the command line's table names exists", () => {
  const actions = [
    ...OPTIONS.map((option) => ({ kind: "set-option", option })),
    { kind: "allow-host-access" },
    ...actionSchema.options.map(({ shape }) => ({ kind: shape.kind.value, option: "jobs" })),
  ].map((action) => ({ id: "ID", job: "JOB", batch: "BATCH", ...action }));
  for (const action of [...actions, { kind: "allow-host-access", variable: "NAME" }]) {
    const words = withAction("", actionSchema.parse(action));
    for (const [, name] of words.matchAll(/envwright ([\w-]+)/g)) expect(commands).toContain(name);
    for (const [flag] of words.matchAll(/--[\w-]+/g)) expect(flags).toContain(flag);
  }
});
