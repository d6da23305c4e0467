import { expect, test } from "vitest";
import type { StepRow } from "../../../webview/shared/rollouts/step-row";
import { packRow, unpackRows } from "../../../webview/shared/rollouts/packed-rows";

test("rows reach the page as they were, with a count of zero apart from none", () => {
  const rows: StepRow[] = [
    {
      number: 1,
      source: "user",
      status: "unknown",
      label: "",
      seconds: null,
      marks: [],
      copied: true,
    },
    {
      number: 2,
      source: "agent",
      status: "failed",
      label: "ls",
      seconds: 0,
      marks: ["loop"],
      tokens: 0,
    },
  ];
  expect(unpackRows(JSON.parse(JSON.stringify(rows.map(packRow))))).toEqual(rows);
});
