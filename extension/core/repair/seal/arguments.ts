// Reads the arguments of apt, pip and uv. An option that is not listed here is not guessed at.
import { UNKNOWN } from "../../task/lint/script";
import { Declined } from "../image-recipe";

interface Options {
  /** Those that take a value, by the name under which it is returned. */
  valued: Record<string, RegExp>;
  plain: RegExp;
}

export interface Arguments {
  values: Partial<Record<string, string[]>>;
  flags: string[];
  operands: string[];
}

const QUIET = "-[qv]+|--(quiet|verbose|no-cache(-dir)?|no-progress)";
const PYTHON = /^(-p|--python)$/;
const INDEX = /^(-[if]|--(index(-url|-strategy)?|extra-index-url|default-index|find-links))$/;

export const APT: Options = {
  valued: {},
  plain: /^(-[yq]+|--(yes|assume-yes|quiet|no-install-(recommends|suggests)|fix-missing))$/,
};
export const PIP: Options = {
  valued: { index: INDEX, file: /^(-r|--requirement)$/, editable: /^(-e|--editable)$/ },
  plain: new RegExp(
    `^(${QUIET}|-U|--(upgrade|no-deps|pre|system|user|dev|break-system-packages|disable-pip-version-check|root-user-action=ignore))$`,
  ),
};
export const VENV: Options = {
  valued: { python: PYTHON },
  plain: new RegExp(`^(${QUIET}|--(system-site-packages|seed|clear|bare|no-project))$`),
};
export const RUN: Options = {
  valued: { python: PYTHON, with: /^(-w|--with)$/, from: /^--from$/, index: INDEX },
  plain: new RegExp(`^(${QUIET}|--(no-project|active))$`),
};

/** With `untilOperand`, all from the first operand on is another program's. */
export function readArguments(
  tool: string,
  args: string[],
  { valued, plain }: Options,
  untilOperand = false,
): Arguments {
  const read: Arguments = { values: {}, flags: [], operands: [] };
  const rest = [...args];
  for (let arg = rest.shift(); arg !== undefined; arg = rest.shift()) {
    if (!arg.startsWith("-")) {
      read.operands.push(known(tool, arg), ...(untilOperand ? rest.splice(0) : []));
    } else if (plain.test(arg)) {
      read.flags.push(arg);
    } else {
      const [option = "", joined] = arg.split(/=(.*)/);
      const name = Object.keys(valued).find((one) => valued[one]?.test(option));
      if (!name) throw new Declined(`it gives ${tool} the option ${option}`);
      const given = joined ?? rest.shift() ?? "";
      // A file of requirements is found by its name, whatever variable holds its folder.
      const value = name === "file" ? given : known(tool, given);
      (read.values[name] ??= []).push(...(name === "index" ? [option, value] : [value]));
    }
  }
  return read;
}

function known(tool: string, word: string): string {
  if (word.includes(UNKNOWN))
    throw new Declined(`what it gives ${tool} is known only when it runs`);
  return word;
}

/** Refuses what is not a package of an index: a folder may hold the agent's work. */
export function requirement(text: string): string {
  if (
    !/^[A-Za-z\d][\w.-]*(\[[\w., -]*\])?\s*([<>=!~;][^/]*)?$/.test(text) ||
    /\.(whl|gz|zip)$/.test(text)
  )
    throw new Declined(`it installs ${text}, which is no package of an index`);
  return text;
}
