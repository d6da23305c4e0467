// The reader's links between requirements and assertions, each placed in the file that has it.
import type { TextFile } from "../../task/lint/source";
import { escapeRegExp, lineAt } from "../../util/text";
import type { Links } from "../check";
import type { Reading } from "./claims";

/** Less could be found in any text. */
const SHORTEST_QUOTE = 4;
const MARKUP = /[\s`*_"'“”‘’]+/;

/** Where these words stand. A model seldom keeps line breaks and markup when it quotes. */
export function findQuote(
  quote: string | undefined,
  files: TextFile[],
  fromLine = 1,
): { file: string; line: number } | undefined {
  const parts = quote?.split(MARKUP).filter(Boolean) ?? [];
  if (parts.join("").length < SHORTEST_QUOTE) return undefined;
  const pattern = new RegExp(parts.map(escapeRegExp).join(MARKUP.source.replace(/\+$/, "*")), "gi");
  for (const { file, text } of files) {
    const lines = [...text.matchAll(pattern)].map(({ index }) => lineAt(text, index));
    const line = lines.find((one) => one >= fromLine) ?? lines[0];
    if (line) return { file, line };
  }
  return undefined;
}

/** What cannot be found was made up, and is left out. `stated` are the texts that an agent can read. */
export function linksOf(reading: Reading, stated: TextFile[], tests: TextFile[]): Links {
  const requirements = reading.requirements.flatMap(({ id, quote }) => {
    const place = findQuote(quote, stated);
    return place ? [{ id, text: quote, ...place }] : [];
  });
  const assertions = reading.assertions.flatMap(({ file, test, code, asked_by, beyond }) => {
    const named = tests.filter((one) => `/${one.file}`.endsWith(`/${file.replace(/^\//, "")}`));
    // One line may stand in several tests.
    const place = findQuote(code, named, findQuote(test, named)?.line);
    const askedBy = asked_by.filter((id) => requirements.some((one) => one.id === id));
    return place ? [{ name: test, text: code, ...place, askedBy, beyond }] : [];
  });
  return { requirements, assertions };
}

/** The links of several steps as one graph. */
export function joinLinks(steps: Links[]): Links {
  const own = (id: string, index: number): string => (steps.length > 1 ? `${index + 1}.${id}` : id);
  return {
    requirements: steps.flatMap(({ requirements }, index) =>
      requirements.map((one) => ({ ...one, id: own(one.id, index) })),
    ),
    assertions: steps.flatMap(({ assertions }, index) =>
      assertions.map((one) => ({ ...one, askedBy: one.askedBy.map((id) => own(id, index)) })),
    ),
  };
}
