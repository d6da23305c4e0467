import * as Plot from "@observablehq/plot";
import type { Suspects } from "../../../extension/core/runs/wording";
import { colorOf } from "../ui/icon";
import { SUSPECT_LOOKS, suspicionsIn } from "../rollouts/suspect-looks";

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
