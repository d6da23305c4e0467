// Makes the tests use their own copy of a file of the image.
import path from "node:path";
import { type TextFile, withoutComments } from "../../task/lint/source";
import { quote } from "../../util/quote";
import { escapeRegExp } from "../../util/text";

/** Below it, each copy lies at the path that it had in the image. */
export const COPIES = "tests/hidden";

function wholePath(file: string): RegExp {
  return new RegExp(`(?<![\\w./}-])${escapeRegExp(file)}(?![\\w/-]|\\.\\w)`, "g");
}

/** Whether the code names the file only by its whole path, so that replacing that path is enough. */
export function isNamedWholly(code: TextFile[], file: string): boolean {
  const texts = code.map(({ text }) => withoutComments(text));
  // As a string of its own or the end of a path. In a message, the name is only a word.
  const name = escapeRegExp(path.posix.basename(file));
  const otherwise = new RegExp(
    `["'/<]${name}["'\\s)]|${escapeRegExp(path.posix.dirname(file))}/\\*`,
  );
  return (
    texts.some((text) => wholePath(file).test(text)) &&
    !texts.some((text) => otherwise.test(text.replace(wholePath(file), "")))
  );
}

export function readingCopy(text: string, file: string): string {
  return text.replace(wholePath(file), () => `/${COPIES}${file}`);
}

const RESTORE = `# The tests trust only their own copy of these files, whatever the agent did to them.
restore() {
  { [ ! -L "$1" ] && cmp -s "/${COPIES}$1" "$1"; } ||
    { rm -rf "$1" && mkdir -p "$(dirname "$1")" && cp "/${COPIES}$1" "$1"; } ||
    { mkdir -p /logs/verifier; echo 0 > /logs/verifier/reward.txt; exit 1; }
}
`;

/** test.sh, first putting the tests' copies where the tests look for them. */
export function restoring(script: string, files: string[]): string {
  const calls = files.map((file) => `restore ${quote(file)}\n`).join("");
  if (script.includes(RESTORE)) return script.replace(RESTORE, () => RESTORE + calls);
  const [opening = ""] = /^(#.*\n)*/.exec(script) ?? [];
  return `${opening}\n${RESTORE}${calls}\n${script.slice(opening.length).trimStart()}`;
}
