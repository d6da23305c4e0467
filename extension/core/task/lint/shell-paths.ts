import type { Command, SyntaxNode, Word } from "unbash";
import { lineAt } from "../../util/text";
import { codePathUses } from "./code-paths";
import type { PathUse } from "./path-use";
import { COMPARER, INTERPRETER, READER } from "./programs";
import type { ShellScript } from "./script";

export function shellPathUses(script: ShellScript): PathUse[] {
  const uses = (word: Word | undefined, kind: PathUse["kind"]): PathUse[] =>
    word
      ? script
          .values(word)
          .map((path) => ({ path: path.replace(/^-[\w-]+=/, ""), kind, ...script.placeOf(word) }))
      : [];

  function ofCommand(command: Command): PathUse[] {
    const { name, args, program } = script.call(command);
    const words = command.args.filter((arg) => arg.type === "Word");
    if (/^(echo|printf|export|local|cd)$/.test(name)) return [];
    if (name === "mkdir") return words.flatMap((word) => uses(word, "folder"));
    if (COMPARER.test(name) || READER.test(name) || name === "source") {
      const kind = wantsAbsence(script, command) ? "own" : "needs";
      // The first operand of these is a pattern or a program.
      const skipped = /grep|^(rg|awk|sed|jq|yq|tr)$/.test(name)
        ? words.find((word) => !word.value.startsWith("-"))
        : undefined;
      const operands = /^(test|\[)$/.test(name)
        ? words.filter((_, index) => /^-[defrsxLh]$/.test(words[index - 1]?.value ?? ""))
        : words;
      return operands.filter((word) => word !== skipped).flatMap((word) => uses(word, kind));
    }
    const ran = INTERPRETER.test(name) ? args.find((arg) => !arg.startsWith("-")) : program;
    const runsHelper = ran?.startsWith("/tests/") ?? false;
    return [command.name ?? [], ...words].flat().flatMap((word) => {
      const inline =
        INTERPRETER.test(name) && /\w\(/.test(word.value) ? embedded(word.value, word) : [];
      return [
        ...inline,
        ...uses(word, runsHelper || script.values(word)[0] === ran ? "needs" : "own"),
      ];
    });
  }

  function embedded(code: string, node: SyntaxNode): PathUse[] {
    const offset = lineAt(script.text, node.pos) - 1;
    return codePathUses({ file: script.file, text: code }).map((use) => ({
      ...use,
      line: use.line + offset,
    }));
  }

  return script.nodes.flatMap((node) => {
    if (node.type === "Command") return ofCommand(node);
    if (node.type === "Redirect") return uses(node.target, node.operator === "<" ? "needs" : "own");
    if (node.type === "HereDocBody") return embedded(node.text, node);
    if (node.type !== "TestUnary" || !/^-[defrsxLh]$/.test(node.operator)) return [];
    return uses(node.operand, wantsAbsence(script, node) ? "own" : "needs");
  });
}

/** Tells `[ ! -e x ] && pass` and `[ -e x ] && fail` from their opposites. */
function wantsAbsence(script: ShellScript, test: SyntaxNode): boolean {
  if (
    !/(^|\s)-[defLh]\s/.test(script.textOf(test)) ||
    /^(diff|cmp|\w?grep|cut|sed)\b/.test(script.textOf(test))
  )
    return false;
  const opening = script.text.slice(Math.max(0, test.pos - 4), test.pos) + script.textOf(test);
  const [, link, outcome = ""] =
    /^[\s\]]*(&&|\|\||;?\s*then)\s*(.*)/.exec(script.text.slice(test.end, test.end + 200)) ?? [];
  const fails = /\becho\s+["']?0|=0\b|exit 1|fail/i.test(outcome.replace(/(\belse\b|\|\|).*/, ""));
  return opening.includes("!") !== (fails && link !== "||");
}
