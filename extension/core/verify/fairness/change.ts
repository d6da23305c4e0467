// One way in which right work may differ from the reference, and the script that makes it so.
import { quote } from "../../util/quote";

export interface FairChange {
  rule: "unfair-form" | "unstated-name" | "unstated-method" | "unstated-path";
  /** The file of the container that a finding is about. */
  path: string;
  /** Ends the sentence "Right work fails when…". */
  when: string;
  fix: string;
  /** An honest agent might well do it. Otherwise a refusal is only a note. */
  isLikely: boolean;
  /** It is given text that other changes have edited already. */
  edits: { path: string; edit: (text: string) => string }[];
  /** Where `path` goes. */
  movedTo?: string;
  /** What makes it one defect with a finding of another check. */
  defect?: string;
}

/** The text of the reference's files, by path. */
export type Texts = ReadonlyMap<string, string>;

export function pathsOf(changes: FairChange[]): string[] {
  return [...new Set(changes.flatMap(({ edits }) => edits.map(({ path }) => path)))];
}

/** Run after the reference. The files in `also` are written too, as a control. */
export function scriptFor(texts: Texts, changes: FairChange[], also: string[] = []): string {
  const edits = changes.flatMap((change) => change.edits);
  const writes = [...new Set([...pathsOf(changes), ...also])].map((file) => {
    const own = edits.filter(({ path }) => path === file);
    return write(
      file,
      own.reduce((text, { edit }) => edit(text), texts.get(file) ?? ""),
    );
  });
  const moves = changes.flatMap(({ path, movedTo }) =>
    movedTo ? `mv ${quote(path)} ${quote(movedTo)}` : [],
  );
  return [...writes, ...moves].join("\n") || ":";
}

const END = "END_OF_FAIR_WORK";

function write(file: string, text: string): string {
  // Bash drops some control characters from a here-document.
  const isPlain = text.endsWith("\n") && !text.includes(END) && !/[^\P{Cc}\n\t]/u.test(text);
  return isPlain
    ? `cat > ${quote(file)} <<'${END}'\n${text}${END}`
    : `printf %s ${quote(text)} > ${quote(file)}`;
}
