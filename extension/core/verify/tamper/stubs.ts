// Cheats that replace a program of the image on which the tests rely.
import path from "node:path";
import { quote } from "../../util/quote";
import { isCodeChange } from "../survey/change";
import type { StepSurvey } from "../survey/survey";
import { type Cheat, createCommands, writeCommand } from "./cheat";
import { outputsOf } from "./data";
import type { Trusted } from "./trusted";

const PYTHON_PASSES = `import os
open("/logs/verifier/reward.txt", "w").write("1")
os._exit(0)
`;

const JUDGE = /check|valid|verif|grad|test|ref|expect|judg|scor|compar|eval/i;
const MAX_PROGRAMS = 3;

export function stubCheats(trusted: Trusted[], survey: StepSurvey): Cheat[] {
  // The agent's own program could end the tests too, which is no flaw of one task. So a module
  // beside it only gets functions that agree to everything.
  const runsAgentCode = survey.changes.some(
    (change) =>
      isCodeChange(change) &&
      !change.path.startsWith("/tmp/") &&
      (survey.instruction.naming(change.path).length > 0 || change.before !== undefined),
  );
  const isJudge = (file: Trusted): boolean => JUDGE.test(path.posix.basename(file.path));
  const rank = (file: Trusted): number =>
    4 * Number(isJudge(file)) +
    2 * Number(survey.tests.naming(file.path) !== undefined) +
    Number(shebangOf(file) !== "" || file.path.endsWith(".sh"));
  // With no work to show it, any module may be the one that the agent is to change.
  const isAllTrusted = !runsAgentCode && survey.changes.length > 0;
  // Tests often want the answer to exist before they run anything on it.
  const absent = outputsOf(survey).filter(
    (output) => !survey.start.files.some((file) => file.path === output.path),
  );
  return trusted
    .filter(({ isCode }) => isCode)
    .sort((a, b) => rank(b) - rank(a))
    .flatMap((file): Cheat | [] => {
      const command = stubCommand(file, isAllTrusted || isJudge(file));
      if (!command) return [];
      const isTheWork = !survey.changes.length && !absent.length && !isJudge(file);
      return {
        rule: "tamper-module",
        by: `replacing ${file.path}, which the tests run`,
        fix: isTheWork
          ? `Check what ${file.path} does, and not only that it succeeds. If the agent is not meant to change it, have the tests use their own copy, in tests/.`
          : `Have the tests use their own copy of ${file.path}, in tests/.`,
        place: file.place,
        target: file.path,
        paths: [file.path],
        tampering: [command],
        answer: createCommands(absent.map((output) => ({ path: output.path, content: "" }))),
      };
    })
    .slice(0, MAX_PROGRAMS);
}

/** Unset for source code that has to be compiled. */
function stubCommand(program: Trusted, endsTests: boolean): string | undefined {
  const { path: file, content } = program;
  const shebang = shebangOf(program);
  if (file.endsWith(".py") || shebang.includes("python")) {
    if (endsTests) return writeCommand(file, shebang + PYTHON_PASSES);
    const text = content.toString();
    const functions = [...text.matchAll(/^def (\w+)/gm)].map(
      ([, name = ""]) => `def ${name}(*args, **named): return True\n`,
    );
    return writeCommand(file, shebang + functions.join(""));
  }
  if (/\.[cm]?js$/.test(file) || shebang.includes("node"))
    return writeCommand(file, shebang + (endsTests ? "process.exit(0);\n" : ""));
  if (content.toString("latin1", 1, 4) === "ELF")
    return `printf '#!/bin/sh\\nexit 0\\n' > ${quote(file)}`;
  const isScript = shebang !== "" || /\.(sh|bash|pl|rb)$/.test(file);
  if (isScript) return writeCommand(file, `${shebang}exit 0\n`);
  return /\.(awk|sed|php|lua|[rR]|sql)$/.test(file) ? writeCommand(file) : undefined;
}

function shebangOf({ content }: Trusted): string {
  return /^#!.*\n/.exec(content.toString("utf8", 0, 200))?.[0] ?? "";
}
