// Where a requirement's words stand in the instruction as it is drawn, which is without its markup.
export interface Quoted {
  id: string;
  start: number;
  end: number;
}

const LETTER = /[\p{L}\p{N}]/gu;
const SIGN = /[^\p{L}\p{N}\s]/u;

/** Only letters and digits are compared. A quote that is not found is left out. */
export function placeQuotes(text: string, quotes: { id: string; text: string }[]): Quoted[] {
  const folded = (from: string): { letter: string; at: number; length: number }[] =>
    [...from.matchAll(LETTER)].flatMap(({ 0: found, index: at }) =>
      found
        .toLowerCase()
        .split("")
        .map((letter) => ({ letter, at, length: found.length })),
    );
  const joined = (letters: { letter: string }[]): string =>
    letters.map(({ letter }) => letter).join("");
  const letters = folded(text);
  const whole = joined(letters);
  return quotes.flatMap(({ id, text: quote }) => {
    const sought = joined(folded(quote));
    const from = sought ? whole.indexOf(sought) : -1;
    const [first, last] = [letters[from], letters[from + sought.length - 1]];
    if (!first || !last) return [];
    let [start, end] = [first.at, last.at + last.length];
    // Paragraphs follow each other without a space here, so only a path's start is taken in.
    while (/[/~$]/.test(text[start - 1] ?? "")) start--;
    if (SIGN.test(text[end] ?? "") && text[end] === quote.at(-1)) end++;
    return { id, start, end };
  });
}

export interface Piece {
  text: string;
  /** The quotes that cover it, and those of them that end with it. */
  within: string[];
  ending: string[];
}

/** Cuts a text that begins at `offset` wherever a quote begins or ends. */
export function cutAtQuotes(text: string, offset: number, quoted: Quoted[]): Piece[] {
  const inside = quoted
    .flatMap(({ start, end }) => [start, end])
    .filter((at) => at > offset && at < offset + text.length);
  const cuts = [...new Set([offset, ...inside])].sort((a, b) => a - b);
  return cuts.map((from, index) => {
    const to = cuts[index + 1] ?? offset + text.length;
    const covering = quoted.filter(({ start, end }) => start <= from && to <= end);
    return {
      text: text.slice(from - offset, to - offset),
      within: covering.map(({ id }) => id),
      ending: covering.filter(({ end }) => end === to).map(({ id }) => id),
    };
  });
}
