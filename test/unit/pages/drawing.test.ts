import fc from "fast-check";
import { expect, test } from "vitest";
import type { LaneStep } from "../../../extension/core/runs/views/lanes";
import { spansOf } from "../../../webview/shared/ui/ansi";
import { columnsOf } from "../../../webview/shared/charts/columns";
import { fromZero } from "../../../webview/shared/charts/marks";

const pieces = fc.constantFrom(
  ...["\x1b", "[", "]", "8;;", "31", "38;5;", "38;2;", "0", "8", ";", "m", "2J", "\x07", "\r"],
  ...["\x9b", "\u202e", "<b>", "url(x)", "text"],
);

test("whatever a program prints, no control character or style of its own reaches the page", () => {
  const holds = fc.property(fc.array(pieces, { maxLength: 25 }), (output) => {
    for (const { text, style } of spansOf(output.join(""))) {
      expect(text).not.toMatch(/[^\P{Cc}\n\t]|\u202e/u);
      expect(JSON.stringify(style)).not.toMatch(/url|<|hidden|none/);
    }
  });
  fc.assert(holds, { seed: 1, numRuns: 1000 });
});

test("text that a program hides, or clears from the screen, still shows", () => {
  const text = spansOf("\x1b[8mhidden\x1b[0m secret\rpublic\x1b[2J").map((span) => span.text);
  expect(text.join("")).toMatch(/^hidden secret\npublic/);
});

test("a column of many steps gives a rare failure its share, and opens it", () => {
  const steps = Array.from({ length: 150 }, (_, index): LaneStep => ({
    number: index + 1,
    status: index === 41 ? "failed" : "ok",
    label: "",
    seconds: 1,
    marks: [],
  }));
  expect(columnsOf(steps, 100)).toMatchObject([
    {
      from: 1,
      to: 100,
      step: { number: 42 },
      shares: [
        { status: "failed", share: 0.01 },
        { status: "ok", share: 0.99 },
      ],
    },
    { from: 101, to: 150, shares: [{ status: "ok", share: 1 }] },
  ]);
});

test("an axis has a length where every mean is 0, and is fitted otherwise", () => {
  expect(fromZero([{ y: 0 }, { y: 0 }]).domain).toEqual([0, 1]);
  expect(fromZero([{ y: 0 }, { y: 0.5 }]).domain).toBeUndefined();
});
