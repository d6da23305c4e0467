import Anser from "anser";
import { visible } from "../format";

export interface Span {
  text: string;
  style: Record<string, string>;
}

const DECORATIONS: Partial<Record<Anser.DecorationName, Record<string, string>>> = {
  bold: { fontWeight: "bold" },
  dim: { opacity: "0.75" },
  italic: { fontStyle: "italic" },
  underline: { textDecoration: "underline" },
  strikethrough: { textDecoration: "line-through" },
};

/** Of the 256 colours, 16 to 231 are a cube and the rest are greys. */
function paletteColor(index: number): string {
  const levels =
    index > 231
      ? Array<number>(3).fill((index - 232) * 10 + 8)
      : [36, 6, 1]
          .map((unit) => Math.floor((index - 16) / unit) % 6)
          .map((level) => level && level * 40 + 55);
  return `rgb(${levels.join(", ")})`;
}

function cssColor(name: string | null, exact: string | null): string | undefined {
  if (!name) return undefined;
  if (exact) return `rgb(${exact})`;
  const [, index] = /^ansi-palette-(\d+)$/.exec(name) ?? [];
  if (index) return paletteColor(Number(index));
  const themeName = name.replace(/-(\w)/g, (_, letter: string) => letter.toUpperCase());
  return `var(--vscode-terminal-${themeName})`;
}

/**
 * Terminal output as styled text. Each colour is blended with the theme's, so that no choice of
 * colours can hide text from the reader.
 */
export function spansOf(output: string): Span[] {
  const options = { use_classes: true, remove_empty: true, hyperlinks: true };
  return Anser.ansiToJson(output, options).map((entry) => {
    const color = cssColor(entry.fg, entry.fg_truecolor);
    const background = cssColor(entry.bg, entry.bg_truecolor);
    const share = entry.fg_truecolor || /palette|black|white/.test(entry.fg) ? 45 : 80;
    const style: Span["style"] = {
      ...(color && { color: `color-mix(in srgb, ${color} ${share}%, var(--text))` }),
      ...(background && { background: `color-mix(in srgb, ${background} 25%, transparent)` }),
    };
    for (const decoration of entry.decorations) Object.assign(style, DECORATIONS[decoration]);
    return { text: visible(entry.content), style };
  });
}
