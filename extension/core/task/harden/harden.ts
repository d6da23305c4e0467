// Rewrites a grader so that the cheats which work on any such grader fail under plain Harbor too.
import path from "node:path";
import { UNKNOWN } from "../lint/script";
import { isCode } from "../lint/source";
import { isShellScript, programsIn } from "../shell";
import { hasHelperName, isHardeningHelper, PYTHON_FILE, SHELL_FILE } from "./helpers";
import { ownNames } from "./own";
import { PYTHON_HELPER } from "./python-helper";
import { hardenScript, plainScript, runsThroughHelper, startsPytest } from "./script";
import { SHELL_HELPER } from "./shell-helper";

/** Texts with LF line ends, by their paths in a task. A file that is not text has an empty one. */
export type TaskTexts = Record<string, string>;

const IN_TESTS = /^(?:steps\/[^/]+\/)?tests\/(.+)/;
const ENTRY = /^(steps\/[^/]+\/)?tests\/test\.sh$/;
const COPIES_HELPERS = /^COPY harden\.\* \/tests\/\n/m;

/** Why `hardenGrader` leaves these files as they are, if it does. */
export function whyNotHardened(files: TaskTexts): string | undefined {
  const entries = Object.keys(files).filter((file) => ENTRY.test(file));
  if (!entries.length) return "The task has no tests/test.sh.";
  const other = entries.find((file) => !files[file]?.trim() || !isShellScript(files[file]));
  if (other) return `${other} is not a script for sh or bash.`;
  const [clash] =
    Object.entries(files).find(
      ([file, text]) => hasHelperName(file) && !isHardeningHelper({ file, text }),
    ) ?? [];
  return clash && `Hardening needs the name ${clash}, which a file of the task has.`;
}

export function isHardened(files: TaskTexts): boolean {
  return Object.entries(files).some(([file, text]) => isHardeningHelper({ file, text }));
}

/** The files as their author wrote them, for whatever has to read or rewrite the grader itself. */
export function plainGrader(files: TaskTexts): TaskTexts {
  const kept = Object.entries(files).filter(([file, text]) => !isHardeningHelper({ file, text }));
  return Object.fromEntries(kept.map(([file, text]) => [file, plainText(file, text)]));
}

/** One file of a task, without what hardening has added to it. */
export function plainText(file: string, text: string): string {
  if (!IN_TESTS.test(file)) return text;
  if (file.endsWith("/Dockerfile")) return text.replace(COPIES_HELPERS, "");
  return /\.(ba)?sh$/.test(file) ? plainScript(text) : text;
}

/**
 * Gives all the files, with those of tests/ hardened. The instruction and the environment are only
 * read, to learn what honest work looks like. Hardening the result changes nothing.
 */
export function hardenGrader(given: TaskTexts): TaskTexts {
  if (whyNotHardened(given)) return given;
  const files = plainGrader(given);
  const paths = Object.keys(files);
  const textOf = (file: string): string => files[file] ?? "";
  const tests = paths.filter((file) => IN_TESTS.test(file));
  const shipped = tests.map((file) => IN_TESTS.exec(file)?.[1] ?? "");
  const has = (file: string): boolean => {
    const isElsewhere = file.startsWith("/") && !file.startsWith("/tests/");
    const name = file.replace(new RegExp(`^(/tests/|\\./|.*${UNKNOWN}/)`), "");
    return !isElsewhere && shipped.includes(name);
  };
  const entries = tests.filter((file) => ENTRY.test(file));
  const own = ownNames({
    shipped,
    startsPytest: entries
      .flatMap((entry) => scriptsRunFrom(entry, tests, textOf))
      .some((file) => startsPytest(hardenScript(textOf(file), { has }))),
    code: tests.map((file) => ({ file, text: textOf(file) })).filter(isCode),
    instruction: paths
      .filter((file) => /^(steps\/[^/]+\/)?instruction\.md$/.test(file))
      .map(textOf)
      .join("\n"),
    image: [
      textOf("environment/Dockerfile"),
      ...paths.filter((file) => file.startsWith("environment/")),
    ].join("\n"),
  });

  const hardened = { ...files };
  for (const entry of entries) {
    const folder = path.posix.dirname(entry);
    const scripts = scriptsRunFrom(entry, tests, textOf);
    for (const file of scripts)
      hardened[file] = hardenScript(textOf(file), { has }, file === entry ? own : undefined);
    hardened[`${folder}/${SHELL_FILE}`] = SHELL_HELPER;
    if (scripts.some((file) => runsThroughHelper(hardened[file] ?? "")))
      hardened[`${folder}/${PYTHON_FILE}`] = PYTHON_HELPER;
    // A separate verifier's image holds the tests, and may copy them one by one.
    const dockerfile = files[`${folder}/Dockerfile`];
    if (dockerfile && !/^\s*(COPY|ADD)\s+(--\S+\s+)*\.\/?\s/im.test(dockerfile))
      hardened[`${folder}/Dockerfile`] =
        `${dockerfile.replace(/\n?$/, "\n")}COPY harden.* /tests/\n`;
  }
  return hardened;
}

/** test.sh, and the shell scripts beside it that it runs or sources in turn. */
function scriptsRunFrom(
  entry: string,
  tests: string[],
  textOf: (file: string) => string,
): string[] {
  const isVisible = (file: string): boolean =>
    entry.startsWith("tests/") ||
    file.startsWith("tests/") ||
    file.startsWith(path.posix.dirname(entry));
  const others = tests.filter(
    (file) =>
      /\.(ba)?sh$/.test(file) &&
      !ENTRY.test(file) &&
      isVisible(file) &&
      isShellScript(textOf(file)),
  );
  const found = new Set([entry]);
  for (const script of found) {
    const started = programsIn(textOf(script)).flatMap(({ name, args }) =>
      /^((ba|da)?sh|source|\.)$/.test(name) ? args.map((arg) => path.posix.basename(arg)) : name,
    );
    for (const file of others) if (started.includes(path.posix.basename(file))) found.add(file);
  }
  return [...found];
}
