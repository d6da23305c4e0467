import { expect, test } from "vitest";
import { readChosenRows } from "../../../extension/editor/ui/chosen-rows";

/** A list that reports no selection at the toggles in `lost`, as the editor does in a redraw. */
function list(focus: string | undefined, selected: string[], lost: number[] = []) {
  const selection = new Set(selected);
  let count = 0;
  const toggle = async () => {
    if (focus && !selection.delete(focus)) selection.add(focus);
    const reported = lost.includes(count++) ? [] : [...selection];
    return new Map(reported.map((id) => [id, id]));
  };
  return { toggle, selection };
}

test.each([
  ["b", ["b"], ["b"]],
  ["b", ["a"], ["b"]],
  ["b", [], ["b"]],
  ["b", ["a", "b", "c"], ["a", "c", "b"]],
  [undefined, ["a"], []],
])("with the focus on %s and %j selected, a key acts on %j", async (focus, selected, chosen) => {
  const { toggle, selection } = list(focus, selected);
  expect(await readChosenRows(toggle)).toEqual(chosen);
  expect(selection).toEqual(new Set(selected));
});

test("a key waits for a redraw to end", async () => {
  expect(await readChosenRows(list("b", ["b"], [0, 1, 2, 3]).toggle)).toEqual(["b"]);
  expect(await readChosenRows(list("b", ["a"], [2, 3]).toggle)).toEqual(["b"]);
});

test("a redraw never turns a key on the selected row instead of the one in focus", async () => {
  await expect(readChosenRows(list("b", ["a"], [0]).toggle)).rejects.toThrow("nothing was done");
});
