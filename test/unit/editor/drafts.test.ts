import { expect, test } from "vitest";
import { draftFor, keepingDrafts } from "../../../extension/editor/ui/drafts";

const typing = (question: string, fails: boolean) =>
  keepingDrafts(async () => {
    await Promise.resolve();
    draftFor(question).keep(`About ${question}.`);
    if (fails) throw new Error("Declined.");
  });

test("only what was typed for a command that came to nothing is offered again, and once", async () => {
  const results = await Promise.allSettled([typing("a", true), typing("b", false)]);
  expect(results.map(({ status }) => status)).toEqual(["rejected", "fulfilled"]);
  expect(["a", "b", "a"].map((question) => draftFor(question).earlier)).toEqual([
    "About a.",
    undefined,
    undefined,
  ]);
});
