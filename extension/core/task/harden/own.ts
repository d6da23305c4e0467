// The names by which the helper tells the grader's and the task's own things from planted ones.
import { escapeRegExp } from "../../util/text";
import { type TextFile, withoutComments } from "../lint/source";

/** What the helper would otherwise take from the library, and a task might well write itself. */
const LIBRARY_NAMES = new Set(
  `array ast base64 bisect calendar cmd code codeop collections colorsys compression configparser copy
  crypt csv dataclasses datetime decimal difflib dis email enum filecmp fnmatch fractions functools
  glob graphlib gzip hashlib heapq hmac html http ipaddress json keyword locale logging mailbox math
  mimetypes numbers operator parser pathlib pickle pipes platform profile queue random re sched secrets
  select selectors shelve shlex signal socket statistics string struct symbol tarfile test textwrap
  token tokenize tomllib trace types typing uuid wave xml zipfile numpy pandas scipy torch sklearn yaml
  requests PIL pytest pluggy`.split(/\s+/),
);

const LOADED_FILE = /\.py$|^\.?(pytest\.(ini|toml)|pyproject\.toml|tox\.ini|setup\.cfg)$/;

export interface Surroundings {
  /** The files of the tests, by their paths below /tests. */
  shipped: string[];
  /** Their code. */
  code: TextFile[];
  /** A script starts pytest in a way that the helper sees. */
  startsPytest: boolean;
  instruction: string;
  /** The Dockerfile, and the paths of the files that the image is built from. */
  image: string;
}

export function ownNames({
  shipped,
  code,
  startsPytest,
  instruction,
  image,
}: Surroundings): string[] {
  const text = code.map((one) => withoutComments(one.text)).join("\n");
  const asked = [...instruction.matchAll(/(?<![\w.~/])\/tests\/([\w./-]*\w)/g)].map(
    ([, file = ""]) => file,
  );
  const files = [...shipped, ...asked]
    .filter((file) => LOADED_FILE.test(file))
    .map((file) => file.split("/")[0] ?? "")
    .filter((name) => /^[\w.+-]+$/.test(name));
  const modules = [...text.matchAll(/\b(?:from|import) (\w+)/g)]
    .map(([, name = ""]) => name)
    .filter((name) => LIBRARY_NAMES.has(name) && isTasksModule(name, `${instruction}\n${image}`));
  const words = {
    conftest: /\bconftest\b/.test(instruction),
    links: asked.length > 0 && /\b(sym)?link/i.test(instruction),
    summary: startsPytest && text.includes("short test summary"),
    // Where the tests name no reward file, a program that they run may write either.
    "reward.json": /reward\.json|rewardkit/.test(text) || !text.includes("reward.txt"),
  };
  const set = Object.entries(words).flatMap(([word, isSet]) => (isSet ? word : []));
  return [...new Set([...files.sort(), ...modules.sort(), ...set])];
}

/** A file of that name, a package, or a checkout of the library itself. */
function isTasksModule(name: string, told: string): boolean {
  const word = escapeRegExp(name);
  return new RegExp(
    String.raw`(?<![\w.-])${word}(\.py\b|/__init__\.py)|\bclone\b.*/${word}(\.git)?(\s|$)`,
  ).test(told);
}
