// Turns the notes of a check into what is stored.
import { printable, shorten } from "../../util/text";
import type { Refusal } from "./notes";
import type { Catches } from "./record";

const MOST_CHARACTERS = 300;

export function catchesOf(refusals: Refusal[]): Catches {
  const tests = [
    ...new Set(refusals.flatMap(({ run }) => run?.tests.map(({ name }) => name) ?? [])),
  ];
  return {
    tests,
    refusals: refusals.map(({ work, detail, hasNoAnswer, run }) => {
      const statuses = new Map(run?.tests.map(({ name, status }) => [name, status]));
      const placesOf = (status?: "failed"): number[] =>
        tests.flatMap((name, place) => (statuses.get(name) === status ? place : []));
      const failed = placesOf("failed");
      return {
        work: shorten(work, MOST_CHARACTERS),
        detail: detail?.slice(0, MOST_CHARACTERS),
        hasNoAnswer,
        step: run?.stepName,
        failed,
        unreported: placesOf(undefined),
        ran: run && countRun(printable(run.output), failed.length),
      };
    }),
  };
}

/** By default, pytest and unittest name only the tests that fail, and count the others. */
function countRun(output: string, named: number): number | undefined {
  const sum = (text: string, pattern: RegExp): number =>
    [...text.matchAll(pattern)].reduce((total, [, count]) => total + Number(count), 0);
  const [, ran, faults = ""] = /^Ran (\d+) tests? in .*\s+FAILED \((.*)\)/m.exec(output) ?? [];
  if (ran) return sum(faults, /\b(?:failures|errors)=(\d+)/g) === named ? Number(ran) : undefined;
  const summary = /^=* ?\d+ failed\b.* in [\d.]+s/m.exec(output)?.[0] ?? "";
  const isWhole = named > 0 && sum(summary, /(\d+) (?:failed|error)/g) === named;
  if (!isWhole || output.includes("! stopping after")) return undefined;
  return named + sum(summary, /(\d+) (?:passed|skipped|xfailed|xpassed)/g);
}
