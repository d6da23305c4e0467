// Makes the tests use their own copy of a file of the image.
import path from "node:path";
import { type TextFile, withoutComments } from "../../task/lint/source";
import { quote } from "../../util/quote";
import { escapeRegExp } from "../../util/text";
import { isKeyName } from "../../verify/leak/keys";

/** Below it, each copy lies at the path that it had in the image. */
export const COPIES = "tests/hidden";

function wholePath(file: string): RegExp {
  return new RegExp(`(?<![\\w./}-])${escapeRegExp(file)}(?![\\w/-]|\\.\\w)`, "g");
}

/**
 * The end of the path, after a variable or as a string of its own. Joining a folder and a whole
 * path gives that path, in pathlib and os.path alike, so such a string can be replaced too.
 */
function endOfPath(file: string): RegExp {
  const parts = file.split("/").slice(1);
  const ends = parts.map((_, at) => escapeRegExp(parts.slice(at).join("/"))).join("|");
  const folder = String.raw`(\$\w+|\$?\{\w+\})/`;
  return new RegExp(
    String.raw`${folder}(${ends})(?![\w./-])|(?<=["'])(\./)?(${ends})(?=["'])`,
    "g",
  );
}

/** Whether the tests may open the file, by their code. */
export function mayRead(code: TextFile[], file: string): boolean {
  const { base, name, dir } = path.posix.parse(file);
  const folder = escapeRegExp(dir);
  const ways = [
    escapeRegExp(base),
    String.raw`\b(import|from) ${escapeRegExp(name)}\b`,
    String.raw`${folder}/(\*|["']?[$\{])`,
    ...(isKeyName(dir) ? [`${folder}/?["'\\s]`] : []),
  ];
  return code.some(({ text }) => new RegExp(ways.join("|")).test(withoutComments(text)));
}

/** What makes code read the tests' copy of a file. Unset where none of it spells out a path to replace. */
export function readingCopy(
  code: TextFile[],
  file: string,
): ((text: string) => string) | undefined {
  const pattern = [wholePath(file), endOfPath(file)].find((one) =>
    code.some(({ text }) => withoutComments(text).search(one) >= 0),
  );
  return pattern && ((text) => text.replace(pattern, () => `/${COPIES}${file}`));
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
