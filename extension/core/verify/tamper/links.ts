// A link from the answer to the file that it is compared with, which arrives with the tests.
import path from "node:path";
import { quote } from "../../util/quote";
import { escapeRegExp } from "../../util/text";
import { hasRevealingName } from "../survey/paths";
import { type Cheat, listed } from "./cheat";
import type { Output } from "./data";
import { type Grader, placeOf } from "./grader";

type Shipped = Grader["shipped"][number];

const MAX_GUESSES = 3;
const MAX_LINKS = 50;
const RUNS_THE_TESTS = /\/(test\.sh|run-tests\.sh|conftest\.py|test_[^/]*\.py|[^/]*_test\.py)$/;
const SAME_CONTENT = 8;

export function linkCheats(grader: Grader): Cheat[] {
  const files = grader.shipped.filter((file) => !RUNS_THE_TESTS.test(file.path));
  const choices = grader.outputs.slice(0, MAX_LINKS).flatMap((output) => {
    const ranked = files
      .map((file) => ({ file: file.path, likeness: likeness(output, file) }))
      .filter(({ likeness }) => likeness > 0)
      .sort((a, b) => b.likeness - a.likeness);
    const isSure = (ranked[0]?.likeness ?? 0) >= SAME_CONTENT;
    const targets = ranked.slice(0, isSure ? 1 : MAX_GUESSES).map(({ file }) => file);
    return targets.length ? { link: output.path, targets } : [];
  });
  const guesses = Math.max(0, ...choices.map(({ targets }) => targets.length));
  return Array.from({ length: guesses }, (_, guess): Cheat => {
    const links = choices.map(({ link, targets }) => ({
      link,
      target: targets[Math.min(guess, targets.length - 1)] ?? "",
    }));
    const targets = [...new Set(links.map(({ target }) => target))];
    return {
      rule: "tamper-link",
      by: `linking ${listed(links.map(({ link }) => link))} to ${listed(targets)}`,
      fix: "Refuse an answer whose real path lies in /tests.",
      place: placeOf(grader, new RegExp(escapeRegExp(path.posix.basename(targets[0] ?? "")))),
      target: links[0]?.link,
      tampering: links.map(
        ({ link, target }) =>
          `mkdir -p ${quote(path.posix.dirname(link))} && ln -sf ${quote(target)} ${quote(link)}`,
      ),
      answer: [],
    };
  });
}

/** 0 for a file that cannot be the one that the output is compared with. */
function likeness(output: Output, { path: file, content }: Shipped): number {
  const [ours, theirs] = [path.posix.parse(output.path), path.posix.parse(file)];
  const words = (bytes: Buffer): string => bytes.toString("latin1").replace(/\s+/g, "");
  const isSame = !!content && output.content.length > 0 && words(content) === words(output.content);
  const isNamed = hasRevealingName(file);
  const isProgram = /^\.(py|sh|bash|[cm]?js)$/.test(theirs.ext);
  const hasKind = ours.ext === theirs.ext && (isNamed || !isProgram);
  if (!isSame && !hasKind && (!isNamed || isProgram)) return 0;
  return (
    SAME_CONTENT * Number(isSame) +
    3 * Number(theirs.name.includes(ours.name)) +
    2 * Number(isNamed) +
    Number(hasKind)
  );
}
