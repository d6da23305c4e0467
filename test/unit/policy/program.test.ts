import { expect, test } from "vitest";
import { programOf } from "../../../extension/core/policy/policy";

test("a command is seen in each spelling that would run it", () => {
  const specs = ["command:x", " model:command:x", "skills+command:x", "skills+ model:command:x"];
  expect(specs.map(programOf)).toEqual(["x", "x", "x", "x"]);
  expect(programOf("model:command-r")).toBeUndefined();
});
