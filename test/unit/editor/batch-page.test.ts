import { expect, test } from "vitest";
import { type Batch, readBatch, selectRows } from "../../../extension/core/use-cases/batch";
import { Catalog } from "../../../extension/core/use-cases/catalog/catalog";
import { openWorkspace } from "../../../extension/core/use-cases/workspace";
import { readOrReport } from "../../../extension/editor/pages/batch-reading";
import { chartOf, countsOf, rowsOf, selectedIn } from "../../../extension/editor/pages/batch-table";
import type { Project } from "../../../extension/editor/projects/project";
import { chipsOf, picked } from "../../../webview/batch/filters";
import { EVERYTHING, toggled } from "../../../webview/batch/selection";
import { taskFiles, tempFolder } from "../../support/workspace";

const TAGS = { a: ["git"], b: ["git"], c: ["git", "sql"], d: ["sql"], e: ["awk"] };

async function tagged(): Promise<Batch> {
  const tasks = Object.entries(TAGS).map(([name, tags]) =>
    taskFiles(name, { "task.toml": `[metadata]\ntags = ${JSON.stringify(tags)}\n` }),
  );
  const root = tempFolder(Object.assign({}, ...tasks));
  return readBatch(await openWorkspace(root, true), { paths: [root] });
}

test("a selection holds only tasks that the filter shows", async () => {
  const batch = await tagged();
  const filter = { tag: ["git"] };
  const allButB = toggled(EVERYTHING, "b");
  expect(selectedIn(selectRows(batch, filter), allButB).map(({ name }) => name)).toEqual([
    "a",
    "c",
  ]);
  expect(toggled(allButB, "b")).toEqual(EVERYTHING);
  const selection = { isAll: false, paths: ["a", "e", "../elsewhere"] };
  expect(countsOf(batch, { filter, selection })).toEqual({ matched: 3, selected: 1 });
});

test("a chart sends its largest bars and the picked ones, and the table only a window", async () => {
  const batch = await tagged();
  const { bars, more } = chartOf(batch, { chart: "tag", filter: { tag: ["awk"] }, limit: 1 });
  expect(bars.map(({ value, count }) => `${value} ${count}`)).toEqual(["git 3", "awk 1"]);
  expect(more).toBe(1);

  const verifying = new Set(selectRows(batch, { tag: ["awk"] }).map(({ folder }) => folder));
  expect(rowsOf(batch, { sort: "name", offset: 3, limit: 2 }, verifying)).toMatchObject({
    offset: 3,
    rows: [
      { name: "d", verdict: "unverified" },
      { name: "e", verdict: "verifying" },
    ],
  });
});

test("a click picks a bar alone, with Ctrl beside the others, and a chip removes only itself", () => {
  const filter = { rule: ["pipe-status"], tag: ["git"] };
  expect(picked(filter, "tag", "sql").tag).toEqual(["sql"]);
  expect(picked(filter, "tag", "git").tag).toEqual([]);
  const both = picked(filter, "tag", "sql", true);
  expect(chipsOf(both, []).map(({ text, without }) => [text, without])).toEqual([
    ["A pipe hides failing tests", { rule: [], tag: ["git", "sql"] }],
    ["git", { rule: ["pipe-status"], tag: ["sql"] }],
    ["sql", filter],
  ]);
});

test("a long reading gives its progress first, and then the batch", async () => {
  const files = Array.from({ length: 100 }, (_, number) => [`${number}/task.toml`, `[${number}`]);
  const root = tempFolder(Object.fromEntries(files));
  const workspace = () => openWorkspace(root, true);
  const catalog = new Catalog(root, workspace, () => undefined);
  catalog.readAll();
  const project = { workspace, current: async () => catalog } as Project;
  const read = () => readOrReport(project, { root, folder: root });
  expect(await read()).toEqual({ reading: expect.any(Object) });
  await expect.poll(async () => (await read()).batch?.rows.length, { timeout: 60_000 }).toBe(100);
});
