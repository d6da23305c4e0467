// HTML in which whatever is put in stays text, unless it is itself made by `markup`.
import { printable } from "../util/text";

export class Html {
  constructor(readonly source: string) {}
}

type Part = Html | string | number | false | undefined | Part[];

export function markup(strings: TemplateStringsArray, ...parts: Part[]): Html {
  return new Html(strings.map((text, index) => text + sourceOf(parts[index])).join(""));
}

function sourceOf(part: Part): string {
  if (part === undefined || part === false) return "";
  if (Array.isArray(part)) return part.map(sourceOf).join("");
  if (part instanceof Html) return part.source;
  // The marks that reorder text could make one path read as another.
  return printable(String(part))
    .replace(/[\u202a-\u202e\u2066-\u2069]/g, "\ufffd")
    .replace(/[<>&"']/g, (character) => `&#${character.charCodeAt(0)};`);
}
