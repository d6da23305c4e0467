// An oracle that only prints the answer shows that the tests accept it, not that it can be found.
import path from "node:path";
import type { Command, SyntaxNode } from "unbash";
import { hasWord } from "../../task/instruction";
import { asShell, type ShellScript, UNKNOWN } from "../../task/lint/script";
import { isBelow } from "../../sandbox/files";
import type { CheckFinding } from "../check";
import { sentencesAsking } from "../survey/asked";
import { formatOf } from "../survey/paths";
import type { StepSurvey } from "../survey/survey";

const PRINTS = /^(echo|printf|cat|tee)$/;
/** They prepare or look, and what they show goes into no file. */
const IDLE = /^(|set|cd|mkdir|chmod|touch|exit|true|ls|pwd|head|tail|wc|file|grep|sleep)$/;
const COMPUTES = /^(For|While|If|Case|Function|CommandExpansion|Arithmetic\w*|Process\w*)$/;
const ASKS_FOR_WORK =
  /\b(count|comput|calculat|sum\b|add up|total|find|determin|work out|analy[sz]|extract|recover|identify|how many|average|summari[sz]|convert|sort|decod|decrypt)/i;
/** What a person composes, and could not well compute. */
export const COMPOSED =
  /\b(regex|regular expression|pattern|query|config\w*|settings|explain|explanation|describe|essay|readme|documentation|template|schema|rules?)\b/i;

type Seen = Pick<StepSurvey, "instruction" | "start" | "changes" | "solution">;

export function printedAnswer(survey: Seen): CheckFinding | undefined {
  const { instruction, solution, changes, start } = survey;
  const entry = solution.find(({ file }) => /(^|\/)solution\/solve\.sh$/.test(file));
  const script = entry && asShell(entry);
  const writer = script && onlyPrints(script);
  if (!script || !writer) return undefined;
  const answers = changes.flatMap((change) => {
    const { path: file, after } = change;
    const sentences = sentencesAsking(change, survey);
    return after?.content && sentences.length ? { file, content: after.content, sentences } : [];
  });
  const isData = ({ file, content }: (typeof answers)[number]): boolean =>
    ["text", "json"].includes(formatOf(file, content));
  // To write a program or a setting is the work.
  if (!answers.every(isData)) return undefined;
  const answer = answers.find(({ content }) =>
    (content.toString("utf8", 0, 4000).match(/[\p{L}\d]+/gu) ?? []).some(
      (word) => !hasWord(instruction.text, word),
    ),
  );
  if (!answer) return undefined;
  const input = start.files.find(
    ({ path: file, isSystem, content }) =>
      !isSystem &&
      !changes.some((change) => change.path === file) &&
      (instruction.text.includes(path.posix.basename(file)) ||
        isBelow(file, instruction.workdir)) &&
      formatOf(file, content) !== "code" &&
      (instruction.naming(file).length || instruction.folderOf(file)),
  );
  const isComposed = answer.sentences.some(({ text }) => COMPOSED.test(text));
  const isWork = input && instruction.says(ASKS_FOR_WORK) && !isComposed;
  return {
    rule: "oracle-prints-answer",
    severity: isWork ? "warn" : "info",
    message: isWork
      ? `The oracle only prints ${answer.file}, so nothing shows that this answer follows from ${input.path}.`
      : `The oracle only prints ${answer.file}, so nothing shows how an agent would come to it.`,
    fix: isWork
      ? `Have the oracle work the answer out from ${input.path}, as an agent must.`
      : "If the answer can be worked out, have the oracle do so. If it has to be composed, all is well.",
    ...script.placeOf(writer),
  };
}

/** The first command that writes a file, if all that the script writes is spelled out in it. */
export function onlyPrints(script: ShellScript): Command | undefined {
  if (script.root.errors?.length) return undefined;
  const isCondition = (node: SyntaxNode): boolean =>
    node.type !== "Command" || script.call(node).name === "grep";
  const isComputed = (node: SyntaxNode): boolean =>
    COMPUTES.test(node.type) ||
    node.type === "Redirected" ||
    (node.type === "AndOr" && node.commands.some(isCondition)) ||
    (node.type === "Word" && script.values(node).some((value) => value.includes(UNKNOWN))) ||
    (node.type === "Pipeline" && !node.commands.every((one) => isLiteral(one)));
  const isLiteral = (node: SyntaxNode): boolean => {
    if (node.type !== "Command") return false;
    const { name, args } = script.call(node);
    const readsFile = node.redirects.some((one) => one.type === "Redirect" && one.operator === "<");
    return PRINTS.test(name) && !readsFile && (name !== "cat" || args.length === 0);
  };
  const writes = (command: Command): boolean =>
    script.call(command).name === "tee" ||
    script.outputs(command.redirects).some((file) => file !== "/dev/null");
  const isHarmless = (command: Command): boolean => {
    const { name } = script.call(command);
    return writes(command) ? isLiteral(command) : IDLE.test(name) || PRINTS.test(name);
  };
  if (script.nodes.some(isComputed) || !script.commands.every(isHarmless)) return undefined;
  return script.commands.find(writes);
}
