import path from "node:path";
import type { Statement } from "unbash";
import type { ProgramCall } from "../shell";
import { type Build, buildsOf } from "./builds";
import { installs } from "./programs";
import { found, type LintFinding, type QuickFix } from "./rules";
import { asShell, nodesIn, type ShellScript, type Tests, testsOf } from "./script";
import { type LintInput, withoutComments } from "./source";

export async function checkDownloads(input: LintInput): Promise<LintFinding[]> {
  const agentImage = (await buildsOf(input)).find(({ forAgent }) => forAgent);
  const findings: LintFinding[] = [];
  for (const taskStep of input.steps) {
    const tests = await testsOf(input, taskStep);
    const script = (tests ? scriptsStartedBy(tests) : []).find((one) =>
      one.commands.some((command) => downloads(one.call(command))),
    );
    const first = script?.commands.find((command) => downloads(script.call(command)));
    if (!script || !first) continue;
    findings.push(
      found("download-while-grading", {
        message: `${path.posix.basename(script.file)} downloads on every run, so a network fault looks like a wrong answer.`,
        fix: "Install what the tests need in the Dockerfile.",
        quickFix:
          agentImage && !taskStep.verifier.separate ? moveToImage(script, agentImage) : undefined,
        ...script.placeOf(first),
      }),
    );
  }
  return findings;
}

/** test.sh, the scripts that it names, and those that they name in turn. */
function scriptsStartedBy({ entry, script, helpers }: Tests): ShellScript[] {
  const scripts = script ? [script] : [];
  const reached = new Set([entry]);
  for (const { text } of reached) {
    for (const helper of helpers) {
      const isNew =
        !reached.has(helper) && withoutComments(text).includes(path.posix.basename(helper.file));
      const started = isNew ? asShell(helper) : undefined;
      if (!started) continue;
      reached.add(helper);
      scripts.push(started);
    }
  }
  return scripts;
}

export function downloads(call: ProgramCall): boolean {
  if (call.name === "uvx" || installs(call))
    return !call.args.some((arg) => /^--(no-index|offline)$/.test(arg));
  const isRemote = (arg: string): boolean => /^https?:\/\/[\w-]+(\.[\w-]+)*\.[a-z]{2,}\b/.test(arg);
  return /^(curl|wget|git)$/.test(call.name) && call.args.some(isRemote);
}

/** Moves the lines that only install packages by name. Other downloads may need the state at run time. */
function moveToImage(script: ShellScript, build: Build): QuickFix | undefined {
  const isMovable = (statement: Statement): boolean =>
    ["Command", "AndOr"].includes(statement.command.type) &&
    !/[$`/#]|\s\.(\s|$)|\s-[re]\s/.test(script.textOf(statement)) &&
    script.text[statement.pos - 1] === "\n" &&
    script.text[statement.end] === "\n" &&
    nodesIn(statement).every(
      (node) =>
        node.type !== "Command" ||
        (installs(script.call(node)) && /^(apt|apk|pip|python)/.test(script.call(node).name)),
    );
  const moved = script.root.commands.filter(isMovable);
  if (!moved.length || build.inline || /\bactivate\b/.test(script.text)) return undefined;

  const lines = build.text.trimEnd().split("\n");
  const user = build.stages.at(-1)?.instructions.find(({ keyword }) => keyword === "USER");
  const run = `RUN ${moved.map((statement) => script.textOf(statement)).join(" \\\n && ")}`;
  return {
    title: "Move the installs to the Dockerfile",
    safe: false,
    files: {
      [script.file]: moved.reduceRight(
        (text, { pos, end }) => text.slice(0, pos) + text.slice(end + 1),
        script.text,
      ),
      [build.file]: `${lines.toSpliced(user ? user.line - 1 : lines.length, 0, run).join("\n")}\n`,
    },
  };
}
