// Other agents' tools that write files, as shell commands that need nothing but bash.
import path from "node:path";
import { isTable } from "../../../files/toml";
import type { AtifToolCall } from "../atif";
import { quote } from "../../../util/quote";

type Arguments = Record<string, unknown>;

export const REPLACE_TEXT = "replace_text";

/** Like the tools, it changes nothing unless the old text is there exactly once, or all are meant. */
export const REPLACE_TEXT_FUNCTION = `# ${REPLACE_TEXT} FILE OLD NEW [all]
${REPLACE_TEXT}() {
  local text
  IFS= read -r -d '' text < "$1"
  [[ $text == *"$2"* && (-n $4 || $text != *"$2"*"$2"*) ]] && printf %s "\${text//"$2"/"$3"}" > "$1"
}`;

const FILE_TOOL = /write|create|edit|replace|insert|save/i;

/** Unset for a call that writes no file. */
export function fileCommands({
  function_name: name,
  arguments: given,
}: AtifToolCall): string[] | undefined {
  const args = given ?? {};
  const patch = patchIn(name, args);
  if (patch !== undefined) return patchCommands(patch);
  const file = textIn(
    args,
    "file_path",
    "filePath",
    "path",
    "file",
    "target_file",
    "absolute_path",
  );
  const verb = textIn(args, "command") ?? name;
  if (!file || !FILE_TOOL.test(name) || !FILE_TOOL.test(verb)) return undefined;

  const line = args.insert_line;
  const inserted = textIn(args, "insert_text", "new_str");
  if (typeof line === "number" && inserted !== undefined)
    return [insertCommand(file, line, inserted)];
  const edits = (Array.isArray(args.edits) ? args.edits : [args])
    .filter(isTable)
    .flatMap((edit) => {
      const old = textIn(edit, "old_string", "old_str", "oldString", "oldText", "old_text");
      const now = textIn(edit, "new_string", "new_str", "newString", "newText", "new_text") ?? "";
      const isAll = Boolean(
        edit.replace_all ?? edit.replaceAll ?? Number(edit.expected_replacements) > 1,
      );
      if (old === undefined) return [];
      return old ? replaceCommand(file, old, now, isAll) : writeCommand(file, now);
    });
  if (edits.length) return edits;
  const content = textIn(args, "content", "file_text", "contents", "text");
  return content === undefined ? undefined : [writeCommand(file, content, args.append === true)];
}

export function textIn(args: Arguments, ...keys: string[]): string | undefined {
  return keys.map((key) => args[key]).find((value) => typeof value === "string");
}

/** Feeds a command these lines, so that a reviewer can read them as they are. */
export function withInput(command: string, text: string): string {
  if (!text.endsWith("\n") || !isPlain(text)) return `printf %s ${literal(text)} | ${command}`;
  let end = "EOF";
  while (text.includes(end)) end += "_";
  return `${command} << '${end}'\n${text}${end}`;
}

function isPlain(text: string): boolean {
  return !/[^\P{Cc}\n\t]/u.test(text);
}

function literal(text: string): string {
  return isPlain(text) ? `'${text.replaceAll("'", String.raw`'\''`)}'` : quote(text);
}

function writeCommand(file: string, content: string, appends = false): string {
  const write = withInput(`cat ${appends ? ">>" : ">"} ${quote(file)}`, content);
  return file.includes("/") ? `mkdir -p ${quote(path.posix.dirname(file))} && ${write}` : write;
}

function replaceCommand(file: string, old: string, now: string, isAll = false): string {
  return `${REPLACE_TEXT} ${quote(file)} ${literal(old)} ${literal(now)}${isAll ? " all" : ""}`;
}

function insertCommand(file: string, line: number, text: string): string {
  const [word, lines] = [quote(file), text.endsWith("\n") ? text : `${text}\n`];
  const parts = `head -n ${line} ${word}; printf %s ${literal(lines)}; tail -n +${line + 1} ${word}`;
  return `draft=$(mktemp) && { ${parts}; } > "$draft" && cat "$draft" > ${word} && rm "$draft"`;
}

/** Codex has a tool of that name, and also takes it as a command. */
function patchIn(name: string, args: Arguments): string | undefined {
  const command = [args.command ?? args.cmd].flat().join("\n");
  const text = /patch/i.test(name)
    ? (textIn(args, "input", "patch", "patchText") ?? command)
    : /^apply_patch\b/m.test(command)
      ? command
      : "";
  return /\*\*\* Begin Patch\n(.*)\*\*\* End Patch/s.exec(text)?.[1];
}

function patchCommands(patch: string): string[] {
  return patch.split(/^(?=\*\*\* (?:Add|Update|Delete) File: )/m).flatMap((section) => {
    const [, verb, file = "", body = ""] = /^\*\*\* (\w+) File: (.*)\n([^]*)/.exec(section) ?? [];
    const side = (hunk: string, marks: string): string =>
      hunk
        .split(/(?<=\n)/)
        .flatMap((line) =>
          line === "\n" ? line : marks.includes(line[0] ?? "*") ? line.slice(1) : [],
        )
        .join("");
    if (verb === "Add") return writeCommand(file, side(body, "+"));
    if (verb === "Delete") return `rm -f ${quote(file)}`;
    const moved = /^\*\*\* Move to: (.*)/m.exec(body)?.[1];
    const edits = body.split(/^@@.*\n/m).flatMap((hunk) => {
      const [old, now] = [side(hunk, " -"), side(hunk, " +")];
      if (old === now) return [];
      return old ? replaceCommand(file, old, now) : writeCommand(file, now, true);
    });
    return moved ? [...edits, `mv ${quote(file)} ${quote(moved)}`] : edits;
  });
}
