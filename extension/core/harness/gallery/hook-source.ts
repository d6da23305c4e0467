// The parts from which the gallery writes hook files. People read and edit what comes out.

export const TYPINGS_MODULE = "hook-types";

const TYPES = ["Action", "Block", "Program", "Result", "State"];

export const MATCHES = `/** "git reset" matches a call of git that has reset among its arguments. */
function matches(program: Program, pattern: string): boolean {
  const [name, ...words] = pattern.split(/\\s+/);
  return program.name === name && words.every((word) => program.args.some((arg) => is(arg, word)));
}

/** A short option may be joined to others: -i is in -Ei and in -i.bak. */
function is(arg: string, word: string): boolean {
  const options = /^-([a-zA-Z]+)/.exec(arg)?.[1] ?? "";
  return arg === word || (/^-[a-zA-Z]$/.test(word) && options.includes(word.slice(1)));
}

function runsAny(programs: Program[], patterns: string[]): boolean {
  return programs.some((program) => patterns.some((pattern) => matches(program, pattern)));
}`;

/** Parameters become constants at the top. They are written as JSON, so they stay data. */
export function hookSource(
  comment: string,
  constants: Record<string, string | number | string[]>,
  ...parts: string[]
): string {
  const body = parts.join("\n\n");
  const types = TYPES.filter((type) => new RegExp(`[:|] ${type}\\b`).test(body));
  const declarations = Object.entries(constants).map(([name, value]) =>
    Array.isArray(value)
      ? `const ${name}: string[] = [${value.map((item) => JSON.stringify(item)).join(", ")}];`
      : `const ${name} = ${JSON.stringify(value)};`,
  );
  const imports = types.length
    ? `\nimport type { ${types.join(", ")} } from "./${TYPINGS_MODULE}";`
    : "";
  return `${[`// ${comment}${imports}`, declarations.join("\n"), body].filter(Boolean).join("\n\n")}\n`;
}

export const STARTER_HOOKS = hookSource(
  "Each hook is optional. As they stand, these change nothing.",
  {},
  `/** Runs before the action. Return it, another action, or { block: "reason" }. */
export function filterAction(action: Action, state: State): Action | Block {
  // if (state.programs.some((program) => program.name === "sed")) return { block: "No sed here." };
  return action;
}`,
  `/** Runs after the action. A failure that is faked here does not undo the command. */
export function modifyTransition(action: Action, result: Result, state: State): Result {
  return result;
}`,
  `/** Runs last, on all that the agent is shown, the instruction included. */
export function filterObservation(text: string, state: State): string {
  return text;
}`,
);
