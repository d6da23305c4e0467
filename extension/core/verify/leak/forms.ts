// Copies a key's values into the form that the instruction shows, as an agent would by hand.

/** What a key says of each label: a field's name, or the text by which a record goes. */
type Facts = Map<string, unknown>;

export interface FilledForm {
  example: string;
  filled: string;
}

const FENCED = /^([ \t]*)```.*\n([^]*?)^[ \t]*```/gm;
const LABELLED = /^(.+?)(\s*=\s*|:\s+|[,;\t]\s*|\s+|:)([^\s=,;]+)$/;
const MAX_FACTS = 100_000;

export function blocksIn(instruction: string): string[] {
  return [...instruction.matchAll(FENCED)].map(([, indent = "", block = ""]) =>
    block.replace(new RegExp(`^${indent}`, "gm"), ""),
  );
}

/** The instruction's examples in which the key changes some value. */
export function filledForms(instruction: string, key: string): FilledForm[] {
  const facts = factsIn(key);
  return blocksIn(instruction).flatMap((example) => {
    const form = parsed(example);
    if (!isRecord(form)) {
      const filled = example.replace(/^.+$/gm, (line) => fillLine(line, facts));
      return filled === example ? [] : { example, filled };
    }
    const filled = fillRecord(form, facts);
    return JSON.stringify(filled) === JSON.stringify(form)
      ? []
      : { example, filled: `${JSON.stringify(filled, null, 2)}\n` };
  });
}

function fillLine(line: string, facts: Facts): string {
  const [, label = "", separator = ""] = LABELLED.exec(line.trimEnd()) ?? [];
  const value = facts.get(plain(label));
  const isScalar = ["string", "number", "boolean"].includes(typeof value);
  return isScalar ? `${label}${separator}${String(value)}` : line;
}

function fillRecord(form: Record<string, unknown>, facts: Facts): Record<string, unknown> {
  const entries = Object.entries(form).map(([label, shown]): [string, unknown] => {
    const value = facts.get(plain(label));
    if (value === undefined) return [label, isRecord(shown) ? fillRecord(shown, facts) : shown];
    return [label, typeof shown === "number" && typeof value === "string" ? Number(value) : value];
  });
  return Object.fromEntries(entries);
}

function factsIn(key: string): Facts {
  const facts: Facts = new Map();
  const note = (label: string, value: unknown): void => {
    if (plain(label) && !facts.has(plain(label))) facts.set(plain(label), value);
  };
  const data = parsed(key);
  if (data === undefined) {
    for (const line of key.split("\n", MAX_FACTS)) {
      const [, label, , value] = LABELLED.exec(line.trim().slice(0, 500)) ?? [];
      if (label) note(label, value);
    }
    return facts;
  }
  // The shallowest field of a name counts.
  const waiting: unknown[] = [data];
  for (let at = 0; at < Math.min(waiting.length, MAX_FACTS); at++) {
    const node: unknown = waiting[at];
    if (!Array.isArray(node) && !isRecord(node)) continue;
    const values: unknown[] = Object.values(node);
    for (const value of values) waiting.push(value);
    if (!isRecord(node)) continue;
    for (const [label, value] of Object.entries(node)) note(label, value);
    const [name, ...rest] = values;
    if (typeof name === "string" && rest.length)
      note(name, rest.find((value) => typeof value === "number") ?? rest[0]);
  }
  return facts;
}

function plain(label: string): string {
  return label.toLowerCase().replace(/^expected_|[\s_"'-]/g, "");
}

function parsed(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}
