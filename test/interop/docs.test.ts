// Runs the commands that the manual prints, page by page, each page in a new copy of the samples.
import fs from "node:fs";
import path from "node:path";
import type { Command } from "commander";
import { expect, test } from "vitest";
import { createProgram } from "../../extension/cli/program";
import { runCli } from "../support/cli";
import { mentionedCommands, PAGES, printedCommands, readPage } from "../support/manual";
import { serveByCli } from "../support/openenv";
import { copyFromRepository, REPOSITORY, tempFolder } from "../support/workspace";

/** These need a model, a key, a cluster or other files, so they are only parsed. */
const CANNOT_RUN = /\bNAME\b|path\/to|--model (?!recorded:)|--sandbox|--policy harbor:/;
const CLUSTER_PAGE = "docs/kubernetes.md";

/** The manual shows these on flawed tasks too. */
const MAY_FIND_FAULTS = /^(lint|verify|review) /;

function wordsOf(command: string): string[] {
  return command.match(/"[^"]*"|'[^']*'|\S+/g)!.map((word) => word.replace(/^["']|["']$/g, ""));
}

/** It then parses its arguments, and does nothing. */
function withoutActions(command: Command): Command {
  command.commands.forEach(withoutActions);
  return command.commands.length ? command : command.action(() => undefined);
}

function commandNamed(parent: Command, [word, ...rest]: string[]): Command {
  const child = parent.commands.find((each) => each.name() === word);
  return child ? commandNamed(child, rest) : parent;
}

test.each(PAGES)("the commands in %s exist, with their flags", async (page) => {
  expect(readPage(page), "Only a fenced sh block is run.").not.toMatch(/^ {4}envwright /m);
  for (const command of printedCommands(page)) {
    const parser = withoutActions(await createProgram());
    expect(() => parser.parse(wordsOf(command), { from: "user" }), command).not.toThrow();
  }
  const program = await createProgram();
  for (const command of mentionedCommands(page)) {
    const named = commandNamed(program, wordsOf(command));
    expect(named.parent, command).toBeTruthy();
    const known = named.options.flatMap(({ short, long }) => [short, long]);
    expect(known, command).toEqual(
      expect.arrayContaining(command.match(/(?<=[ [])--?[a-z][\w-]*/g) ?? []),
    );
  }
});

test.each(PAGES.filter((page) => page !== CLUSTER_PAGE && printedCommands(page).length))(
  "the commands in %s work",
  async (page) => {
    // One level down, since the manual writes exports beside the workspace.
    const root = path.join(tempFolder(), "samples");
    copyFromRepository("samples", root);
    let served = "";
    for (const command of printedCommands(page).filter((each) => !CANNOT_RUN.test(each))) {
      const words = wordsOf(command);
      if (words[0] === "serve") {
        served = (await serveByCli(root, words.slice(1))).url;
        continue;
      }
      const id = words.includes("ID") ? await newestProposal(root) : "";
      // An address stands for the server that the page has started, which took any free port.
      const filled = words.map((word) => (word === "ID" ? id : word.replace(/^https?:.*/, served)));
      const { status, stdout, stderr } = await runCli(root, filled);
      const expected = MAY_FIND_FAULTS.test(command) ? [0, 1] : [0];
      expect(expected, `envwright ${command}\n${stdout}${stderr}`).toContain(status);
    }
  },
);

async function newestProposal(root: string): Promise<string> {
  const { proposals } = (await runCli(root, ["proposals", "list", "--json"])).json();
  return proposals
    .toSorted((a: { createdAt: string }, b: { createdAt: string }) =>
      a.createdAt.localeCompare(b.createdAt),
    )
    .at(-1).id;
}

test.each(PAGES)("the links in %s lead somewhere", (page) => {
  const targets = [...readPage(page).matchAll(/\]\((?!https?:|#)([^)#]+)/g)].map(
    ([, target]) => target!,
  );
  expect(
    targets.filter((target) => !fs.existsSync(path.join(REPOSITORY, path.dirname(page), target))),
  ).toEqual([]);
});
