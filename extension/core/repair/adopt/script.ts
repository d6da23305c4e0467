import { commandsIn, type Move } from "../../runs/trajectory/work/moves";

/** The solve.sh of one step. It has no `set -e`, since the agent too went on after an error. */
export function solveScript(moves: Move[], stepIndex: number, comments: string[] = []): string {
  // A job's name is text from elsewhere, and must not end its comment.
  const header = comments.map((comment) => `# ${comment.replace(/\p{Cc}/gu, " ")}`);
  return ["#!/bin/bash", ...header, "", ...commandsIn(moves, stepIndex), ""].join("\n");
}
