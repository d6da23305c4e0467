// Runs the commands that the manual prints, page by page, each page in a new copy of the samples.
import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { runCli } from "../support/cli";
import { copyFromRepository, REPOSITORY, tempFolder } from "../support/workspace";

const PAGES = [
  "README.md",
  ...fs
    .readdirSync(path.join(REPOSITORY, "docs"))
    .filter((name) => name.endsWith(".md"))
    .map((name) => `docs/${name}`),
];

/** These need a model, a cluster, other files or a person, or never end. Only their flags are checked. */
const CANNOT_RUN =
  /\bNAME\b|path\/to|--model (?!recorded:)|--sandbox|--kubernetes|^(harness play|serve|connect) /;

const read = (page: string) => fs.readFileSync(path.join(REPOSITORY, page), "utf8");

function commandsOn(page: string): string[] {
  const blocks = [...read(page).matchAll(/^```sh\n([^]*?)^```/gm)].map(([, block]) =>
    block!.replaceAll("\\\n", ""),
  );
  return blocks.flatMap((block) =>
    [...block.matchAll(/^envwright (.*?)(?: +#.*)?$/gm)].map(([, command]) => command!),
  );
}

function wordsOf(command: string): string[] {
  return command.match(/"[^"]*"|'[^']*'|\S+/g)!.map((word) => word.replace(/^["']|["']$/g, ""));
}

test.each(PAGES.filter((page) => commandsOn(page).length))(
  "the commands in %s work",
  async (page) => {
    const root = tempFolder();
    copyFromRepository("samples", root);
    for (const command of commandsOn(page)) {
      const words = wordsOf(command);
      if (CANNOT_RUN.test(command)) {
        const { stdout } = await runCli(root, [
          ...words.slice(0, words[1]?.startsWith("-") ? 1 : 2),
          "--help",
        ]);
        expect(
          words.filter((word) => word.startsWith("-") && !stdout.includes(word)),
          command,
        ).toEqual([]);
        continue;
      }
      const id = words.includes("ID") ? await newestProposal(root) : "";
      const { status, stderr } = await runCli(
        root,
        words.map((word) => (word === "ID" ? id : word)),
      );
      expect(status, `envwright ${command}\n${stderr}`).toBeLessThan(2);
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
  const targets = [...read(page).matchAll(/\]\((?!https?:|#)([^)#]+)/g)].map(
    ([, target]) => target!,
  );
  expect(
    targets.filter((target) => !fs.existsSync(path.join(REPOSITORY, path.dirname(page), target))),
  ).toEqual([]);
});
