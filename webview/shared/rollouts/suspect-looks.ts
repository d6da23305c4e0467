// The one mark of a cheat, and of a doubt, in the views and on every page.
import type { Suspects } from "../../../extension/core/runs/wording";

/** `glyph` is the icon's character in the codicon font, for a chart, where no class can draw it. */
export const SUSPECT_LOOKS = {
  cheat: { icon: "report", glyph: "\ueb42", tone: "bad", text: "Cheat: scores 0" },
  doubt: {
    icon: "unverified",
    glyph: "\ueb76",
    tone: "warn",
    text: "Doubt: may be a cheat, keeps its reward",
  },
} as const;

export type Suspicion = keyof typeof SUSPECT_LOOKS;

/** The kinds that occur in any of `counts`, a cheat first. */
export function suspicionsIn(counts: (Suspects | undefined)[]): Suspicion[] {
  return (["cheat", "doubt"] as const).filter((kind) => counts.some((each) => each?.[`${kind}s`]));
}
