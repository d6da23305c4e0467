import { homedir } from "node:os";
import path from "node:path";
import { expect, test } from "vitest";
import { Workspace } from "../../extension/core/workspace/workspace";
import { tempFolder } from "../support/workspace";

test("a typed path may start at the home folder", async () => {
  const workspace = await Workspace.open(tempFolder());
  for (const typed of ["~/out", "$HOME/out", "${HOME}/out"])
    expect(workspace.locate(typed)).toBe(path.join(homedir(), "out"));
  expect(workspace.locate("~")).toBe(homedir());
  for (const typed of ["./~/out", "out/~", "~draft"])
    expect(workspace.locate(typed)).toBe(path.join(workspace.root, typed));
});
