import * as Plot from "@observablehq/plot";
import type { Suspects } from "../../../extension/core/runs/wording";
import type { Band } from "../../../extension/core/workspace/settings";
import { SUSPECT_LOOKS, suspicionsIn } from "../looks";
import { colorOf } from "../ui/icon";
import { clickable } from "./chart";

const SIZE = 14;

/** The marks of cheats and doubts on a chart. They begin `dx` pixels right of where `place` says. */
export function suspectMarks<T>(
  data: T[],
  suspectsOf: (datum: T) => Suspects | undefined,
  place: Plot.TextOptions & { dx: number },
): Plot.Markish[] {
  const kindsOf = (datum: T): ReturnType<typeof suspicionsIn> => suspicionsIn([suspectsOf(datum)]);
  return [0, 1].flatMap((order) =>
    Object.entries(SUSPECT_LOOKS).map(([kind, { glyph, tone }]) =>
      Plot.text(
        data.filter((datum) => kindsOf(datum)[order] === kind),
        {
          ...place,
          dx: place.dx + order * (SIZE + 1),
          text: () => glyph,
          textAnchor: "start",
          fontFamily: "codicon",
          fontSize: SIZE,
          fill: colorOf(tone),
          ariaHidden: "true",
        },
      ),
    ),
  );
}

/** An axis whose title stands at its middle. */
export function titled(label: string): Plot.ScaleOptions {
  return { label, labelAnchor: "center", labelArrow: false };
}

/** Where every value is 0, a fitted scale would have no length, and print its tick as 0.000000. */
export function fromZero(dots: { y: number }[]): Plot.ScaleOptions {
  return dots.some(({ y }) => y > 0) ? { zero: true, nice: true } : { domain: [0, 1] };
}

export function bandMark([low, high]: Band): Plot.Markish {
  return Plot.rect([{ low, high }], { y1: "low", y2: "high", fill: "var(--band)" });
}

export interface Measurement {
  x: number;
  y: number;
  interval?: [number, number] | null;
  suspects?: Suspects;
}

/** Dots that can be opened, each with its interval and the marks of its cheats and doubts. */
export function measurementMarks<T extends Measurement>(
  dots: T[],
  tip: (dot: T) => string,
  open: (dot: T) => unknown,
): Plot.Markish[] {
  const at = { x: "x", y: "y" };
  const ranges = dots.flatMap(({ x, interval }) =>
    interval ? { x, y1: interval[0], y2: interval[1] } : [],
  );
  return [
    Plot.ruleX(ranges, { x: "x", y1: "y1", y2: "y2", stroke: "var(--interval)", strokeWidth: 4 }),
    Plot.dot(dots, { ...at, r: 4.5, fill: "var(--measured)", render: clickable(dots, tip, open) }),
    suspectMarks(dots, ({ suspects }) => suspects, { ...at, dx: 6, dy: -9 }),
  ];
}
