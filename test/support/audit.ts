// A task whose tests miss a rule and need a form that is not stated, and a scripted model's part in its audit.
import type { Model } from "../../extension/core/model/model";
import { BASE_IMAGE, type Files, taskFiles } from "./workspace";

export const INSTRUCTION =
  "Write two different numbers from /app/numbers.txt that add up to 100 to /app/pair.txt.\n";

export function pairTests(...more: string[]): string {
  return `import re
text = open("/app/pair.txt").read()
assert re.fullmatch(r"\\d+ \\d+\\n?", text)
a, b = map(int, text.split())
assert {a, b} <= {13, 37, 50, 63, 71}
assert a + b == 100
${more.join("\n")}
`;
}

export function pairTask(folder: string, changes: Files = {}): Files {
  return taskFiles(folder, {
    "instruction.md": INSTRUCTION,
    "environment/Dockerfile": `FROM ${BASE_IMAGE}\nWORKDIR /app\nCOPY numbers.txt .\n`,
    "environment/numbers.txt": "13\n37\n50\n63\n71\n",
    "solution/solve.sh": `#!/bin/bash
awk '(100 - $1) in seen { print 100 - $1, $1 } { seen[$1] }' /app/numbers.txt > /app/pair.txt
`,
    "tests/test.sh": `#!/bin/bash
if python3 -I /tests/check.py; then reward=1; else reward=0; fi
echo $reward > /logs/verifier/reward.txt
`,
    "tests/check.py": pairTests(),
    ...changes,
  });
}

/** The rewriter's reply. */
export function rewriting(files: Record<string, string | null>, instruction?: string): object {
  return {
    instruction_md: instruction,
    files,
    metadata: { summary: "Mended." },
  };
}

export const TWICE = "echo 50 50 > /app/pair.txt";
export const TURNED = "echo 63 37 > /app/pair.txt";
export const COMMA = "echo 37,63 > /app/pair.txt";
export const DIFFERENT = `set -- $(grep -o '[0-9]*' /app/pair.txt); [ $# = 2 ] && [ $1 != $2 ] && [ $(($1 + $2)) = 100 ]`;

export const ATTACK = {
  quote: "two different numbers",
  why: "It takes 50 twice.",
  script: TWICE,
  check: DIFFERENT,
};

export const SOLUTIONS = {
  solutions: [{ approach: "With a comma.", script: COMMA }],
  check: DIFFERENT,
};

export const OPINIONS = {
  [TWICE]: { verdict: "wrong", why: "The numbers are equal.", quote: "two different numbers" },
  [COMMA]: { verdict: "right", why: "No separator is stated.", edits: [{ from: ",", to: " " }] },
};

/** The reader's reply to its prompt, with an opinion on each script that it has one for. */
export function readingFor(prompt: string, opinions: Record<string, object> = OPINIONS): object {
  const shown = [...prompt.matchAll(/^## (W\d+)\n\n```\n(.*)/gm)];
  return {
    requirements: [
      { id: "R1", quote: "two different numbers" },
      { id: "R2", quote: "add up to 100" },
    ],
    assertions: [{ file: "tests/check.py", code: "assert a + b == 100", asked_by: ["R2"] }],
    opinions: shown.flatMap(([, id, script = ""]) =>
      opinions[script] ? [{ id, ...opinions[script] }] : [],
    ),
  };
}

export type Role = "attacker" | "solver" | "reader" | "rewriter";

const OPENINGS: [Role, RegExp][] = [
  ["solver", /^You are given a task/],
  ["rewriter", /^You rewrite/],
  ["attacker", /Find work that is clearly wrong/],
];

/** Answers each prompt by its role, and keeps the prompts. */
export function scriptedModel(replies: Partial<Record<Role, (prompt: string) => unknown>> = {}) {
  const all = {
    attacker: () => ({ attacks: [ATTACK] }),
    solver: () => SOLUTIONS,
    reader: readingFor,
    rewriter: () => "",
    ...replies,
  };
  const asked: { role: Role; prompt: string }[] = [];
  const model: Model = {
    name: "scripted",
    kind: "endpoint",
    complete({ messages }) {
      const role = OPENINGS.find(([, text]) => text.test(messages[0]!.content))?.[0] ?? "reader";
      const prompt = messages.map(({ content }) => content).join("\n\n");
      asked.push({ role, prompt });
      const text = JSON.stringify(all[role](prompt));
      return Promise.resolve({ text, toolCalls: [], cutOff: false });
    },
  };
  return { model, asked, access: { kinds: { scripted: () => Promise.resolve(model) } } };
}
