import { expect, it } from "vitest";
import { ShownRows } from "../../../extension/editor/ui/shown-rows";

it("a view is outdated only by a change to what it shows", async () => {
  const state = { verdict: "gold", files: ["task.toml"], detail: "old" };
  const shown = new ShownRows(async (parent) => {
    const { verdict, files, detail } = state;
    const children = () => files.map((label) => ({ key: label, label }));
    return parent?.children?.() ?? [{ key: "a", label: verdict, detail, children }];
  });
  expect(await shown.areCurrent()).toBe(false);
  const [row] = await shown.give();

  Object.assign(state, { files: ["instruction.md"], detail: "new" });
  expect(await shown.areCurrent()).toBe(true);
  expect(row?.detail).toBe("new");
  expect(await shown.give(row)).toMatchObject([{ label: "instruction.md" }]);

  for (const change of [{ files: [] }, { files: ["instruction.md"], verdict: "stale" }]) {
    Object.assign(state, change);
    expect(await shown.areCurrent()).toBe(false);
  }
});
