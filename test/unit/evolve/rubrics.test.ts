import { expect, it } from "vitest";
import { addRubric, readRubrics } from "../../../extension/core/evolve/rubrics";
import { Workspace } from "../../../extension/core/workspace/workspace";
import { tempFolder } from "../../support/workspace";

function open(rubrics?: string | Buffer): Promise<Workspace> {
  return Workspace.open(tempFolder({ "rubrics.md": rubrics }));
}

it("a reason joins the defaults, once", async () => {
  const workspace = await open();
  const defaults = await readRubrics(workspace);
  const added = await addRubric(workspace, "The tests\n## read the clock.");
  await addRubric(workspace, "The tests ## read the clock.");
  expect(added.name).toBe("the-tests-read-the-clock");
  expect(await readRubrics(workspace)).toEqual([...defaults, added]);
});

it.each(["utf8", "utf16le"] as const)(
  "reads the file as Windows saves it in %s",
  async (encoding) => {
    const text = "\uFEFF## No Tricks\r\n\r\nBe fair.\r\n```\r\n## code\r\n```\r\n";
    expect(await readRubrics(await open(Buffer.from(text, encoding)))).toEqual([
      { name: "no-tricks", text: "Be fair.\n```\n## code\n```" },
    ]);
  },
);

it.each([
  ["- be fair\n", "holds no rubric"],
  ["## a\n\n## b\ntext\n", "lacks a name or a text"],
  ["## a\ntext\n## A\ntext\n", "Two rubrics"],
  ["## a\n```\n## b\ntext\n", "never closed"],
])("refuses %j", async (text, cause) => {
  await expect(readRubrics(await open(text))).rejects.toThrow(cause);
});
