import fs from "node:fs";
import path from "node:path";
import { Runtime, type RuntimeOptions } from "../../extension/core/environment/runtime";
import type { Model } from "../../extension/core/model/model";
import { parseModel } from "../../extension/core/model/spec";
import type { ProposerContext } from "../../extension/core/review/proposals/validate";
import { Workspace } from "../../extension/core/workspace/workspace";
import { type Files, gradeBy, tempFolder } from "./workspace";

export const TOKENS_PER_CALL = 10_000;

export type Role = "writer" | "proposer" | "planReviewer" | "rubricVerifier";

const OPENINGS: Record<Role, string> = {
  writer: "You rewrite",
  proposer: "You plan",
  planReviewer: "You review a plan",
  rubricVerifier: "You review a task",
};

export function roleOf(systemPrompt: string): Role | undefined {
  return (Object.keys(OPENINGS) as Role[]).find((role) => systemPrompt.startsWith(OPENINGS[role]));
}

/** `call` counts that role's calls from 1. Anything but a string is sent as JSON. */
export type Script = Partial<Record<Role, (prompt: string, call: number) => unknown>>;

/** A workspace whose model answers by `script`. */
export async function openShop(files: Files, script: Script, options: RuntimeOptions = {}) {
  const workspace = await Workspace.open(tempFolder(files));
  const calls: { role: Role; prompt: string }[] = [];
  const promptsOf = (role: Role) =>
    calls.filter((call) => call.role === role).map(({ prompt }) => prompt);
  const model: Model = {
    name: "scripted",
    kind: "command",
    async complete({ messages: [system, ...turns] }, signal) {
      const role = roleOf(system!.content)!;
      const prompt = turns.map(({ content }) => content).join("\n\n");
      calls.push({ role, prompt });
      const answer = await script[role]!(prompt, promptsOf(role).length);
      signal.throwIfAborted();
      return {
        text: typeof answer === "string" ? answer : JSON.stringify(answer),
        toolCalls: [],
        cutOff: false,
        usage: { promptTokens: TOKENS_PER_CALL, completionTokens: 0 },
      };
    },
  };
  const context: ProposerContext = {
    runtime: new Runtime(workspace, { jobs: 1, ...options }),
    model: parseModel("script:model", "user"),
    access: { kinds: { script: async () => model } },
  };
  const read = (folder: string, file: string) =>
    fs.readFileSync(path.join(workspace.resolve(folder), file), "utf8");
  return { workspace, context, calls, promptsOf, read };
}

/** A sound rewrite of the small task. Each number gives other words and another answer. */
export function rewriteNumber(number: number, changes: Record<string, string | null> = {}) {
  const word = String(number).replace(/\d/g, (digit) => "abcdefghij"[Number(digit)]!);
  const [item, file] = [`crate_${word}`, `/app/total_${word}.txt`];
  return {
    task_name: `Child ${number}`,
    instruction_md: `Each ${item} weighs 13. Put what ${number + 1} ${item} weigh in ${file}.`,
    files: {
      "solution/solve.sh": `#!/bin/bash\necho $((13 * ${number + 1})) > ${file}\n`,
      "tests/test.sh": gradeBy(`[ "$(cat ${file})" = ${13 * (number + 1)} ]`),
      ...changes,
    },
    metadata: { summary: `It now weighs ${item}.` },
  };
}

const READ = { scenario: "a question", skill: "read it", p_scenario: 0.5, p_skill: 0.5 };
const WRITE = { scenario: "no file", skill: "write it", p_scenario: 0.5, p_skill: 0.5 };

export function directionIn(prompt: string): string {
  return /direction:? "?(\w+)/i.exec(prompt)![1]!;
}

/** Every role of Evolution does its job. */
export const EVOLVING = {
  proposer: (prompt: string) => ({
    original: [READ, WRITE],
    edited: {
      length: [READ, { ...READ, skill: "weigh it" }, WRITE],
      scenario: [{ ...READ, scenario: "a riddle", p_scenario: 0.1 }, WRITE],
      skill: [{ ...READ, skill: "decipher it", p_skill: 0.1 }, WRITE],
    }[directionIn(prompt)],
    plan: ["Ask for a weight."],
  }),
  planReviewer: () => ({ decision: "accept" }),
  writer: (_prompt: string, call: number) => rewriteNumber(call),
  rubricVerifier: (prompt: string) => ({
    verdicts: [...prompt.matchAll(/^## (.*)/gm)].map(([, rubric]) => ({ rubric, verdict: "pass" })),
  }),
} satisfies Script;
