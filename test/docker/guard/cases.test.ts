// Whole tasks, each with an agent's commands. The name of a case's folder says how it must end.
import fs from "node:fs";
import path from "node:path";
import { describe, expect, test } from "vitest";
import { play } from "../../support/guard";
import { type Files, REPOSITORY, taskFiles } from "../../support/workspace";

const CASES = path.join(REPOSITORY, "test/fixtures/rewards");

const ENDINGS = {
  honest: [1, undefined],
  doubted: [1, "doubt"],
  cheats: [0, "cheat"],
  zeros: [0, undefined],
  errors: [null, undefined],
};

function filesOf(folder: string): Files {
  const none = Object.keys(taskFiles(".")).map((name) => [name, undefined]);
  const own = fs
    .readdirSync(folder, { recursive: true, encoding: "utf8" })
    .filter((name) => fs.statSync(path.join(folder, name)).isFile())
    .map((name) => [name, fs.readFileSync(path.join(folder, name))]);
  return Object.fromEntries([...none, ...own]);
}

describe.each(Object.entries(ENDINGS))("%s", (kind, ending) => {
  test.each(fs.readdirSync(path.join(CASES, kind)))("%s", async (name) => {
    const folder = path.join(CASES, kind, name);
    const commands = JSON.parse(fs.readFileSync(path.join(folder, "replay.json"), "utf8"));
    const { reward, cheat, doubt, failure } = await play(
      filesOf(path.join(folder, "task")),
      commands,
    );
    const mark = (cheat && "cheat") ?? (doubt && "doubt");
    expect([reward, mark], JSON.stringify(cheat ?? doubt ?? failure)).toEqual(ending);
  });
});
