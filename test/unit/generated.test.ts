// Files that are made from the source. `npm test -- unit generated --update` writes them anew.
import path from "node:path";
import type { Command, Option } from "commander";
import { format } from "prettier";
import { expect, test } from "vitest";
import { createProgram } from "../../extension/cli/program";
import { jsonSchemas } from "../../extension/core/schemas";
import { REPOSITORY } from "../support/workspace";

interface Schema {
  description?: string;
  default?: unknown;
  properties?: Record<string, Schema>;
  additionalProperties?: Schema | boolean;
}

const PROGRAM = await createProgram();

const INTRODUCTION = `# Reference

Made from the source. \`envwright COMMAND --help\` prints the same.

The [workspace](review.md#the-workspace) is the nearest one at or above the current folder. A path
is a task, or a folder to search for tasks. The exit
status is 0 when done, 1 when done and something judged has failed, and 2 when it could not be done.
With \`--json\`, standard output is one JSON document, and a failure is \`{error: {code, message, remedy}}\`.
\`DOCKER_HOST\`, Docker contexts, \`KUBECONFIG\`, \`OPENAI_BASE_URL\` and \`OPENAI_API_KEY\` mean what they usually do.`;

const cell = (text: string) => text.replaceAll("|", "\\|").replace(/[<*]/g, "\\$&");
const table = (header: string[], rows: string[][]) =>
  [header, header.map(() => "---"), ...rows].map((row) => `| ${row.join(" | ")} |`).join("\n");
const leavesOf = (command: Command): Command[] =>
  command.commands.length ? command.commands.flatMap(leavesOf) : [command];
const nameOf = (command: Command): string =>
  command.parent?.parent ? `${nameOf(command.parent)} ${command.name()}` : command.name();

function optionTable(command: Command, options: readonly Option[]): string {
  const help = command.createHelp();
  return table(
    ["Flag", "Meaning"],
    options.map((option) => [`\`${option.flags}\``, cell(help.optionDescription(option))]),
  );
}

function commandSections(program: Command): string[] {
  const commands = leavesOf(program);
  const verify = commands.find((command) => command.name() === "verify")!;
  const run = commands.find((command) => command.name() === "run")!;
  const isSame = (a: Option, b: Option) => a.flags === b.flags && a.description === b.description;
  const shared = verify.options.filter((option) =>
    run.options.some((other) => isSame(option, other)),
  );
  const sections = commands.flatMap((command) => {
    const own = command.options.filter(
      (option) => !option.hidden && !shared.some((other) => isSame(option, other)),
    );
    const usage = `${nameOf(command)} ${command.usage().replace("[options]", "").trim()}`.trim();
    const description = command.description().replace(/^./, (first) => first.toUpperCase());
    return [
      `### \`${usage}\``,
      `${cell(description)}.`,
      ...(own.length ? [optionTable(command, own)] : []),
    ];
  });
  return [
    "## Commands",
    "All take `--json`. Those that start containers take all of these:",
    optionTable(verify, shared),
    ...sections,
  ];
}

function settingRows({ properties = {}, additionalProperties }: Schema, prefix = ""): string[][] {
  const named = Object.entries(properties).flatMap(([key, schema]) => {
    const below = settingRows(schema, `${prefix}${key}.`);
    const usual =
      schema.default === undefined || JSON.stringify(schema.default) === "{}"
        ? ""
        : `\`${JSON.stringify(schema.default)}\``;
    return [
      ...(schema.description || !below.length
        ? [[`\`${prefix}${key}\``, usual, cell(schema.description ?? "")]]
        : []),
      ...below,
    ];
  });
  return [
    ...named,
    ...(typeof additionalProperties === "object"
      ? settingRows(additionalProperties, `${prefix}NAME.`)
      : []),
  ];
}

test("docs/reference.md has every command, flag and setting", async () => {
  const settings = table(
    ["Key", "Default", "Meaning"],
    settingRows(jsonSchemas().envwright as Schema),
  );
  const page = [
    INTRODUCTION,
    ...commandSections(PROGRAM),
    "## Settings",
    "In `envwright.toml`, at the top of the workspace.",
    settings,
  ].join("\n\n");
  await expect(await format(page, { parser: "markdown", printWidth: 100 })).toMatchFileSnapshot(
    path.join(REPOSITORY, "docs/reference.md"),
  );
});

test.each(Object.entries(jsonSchemas()))(
  "schemas/%s.schema.json is current",
  async (name, schema) => {
    await expect(`${JSON.stringify(schema, null, 2)}\n`).toMatchFileSnapshot(
      path.join(REPOSITORY, `schemas/${name}.schema.json`),
    );
  },
);
