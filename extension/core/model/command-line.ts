// The line of shell that a `command:` model is. Its arguments may hold a key.
import { statSync } from "node:fs";
import path from "node:path";
import { parse, type SyntaxNode, type Word } from "unbash";
import { programsIn, walk } from "../task/shell";
import { hideKey } from "../util/secrets";

const PREPARING = new Set(["cd", "env", "export", "set", "source", "."]);
const FILE_REDIRECTS = new Set(["<", ">", ">>", "&>", "&>>"]);

/** All of a command line that may be stored or shown. */
export function programName(commandLine: string): string {
  return programsIn(commandLine).find(({ name }) => !PREPARING.has(name))?.name ?? "program";
}

/** A program that fails often prints its arguments. Options and the workspace's files stay. */
export function hideArguments(text: string, commandLine: string, root: string): string {
  const program = programName(commandLine);
  return commandLine
    .split(/[\s='"`;&|<>()]+/)
    .filter((word) => !/^--[a-z-]+$/.test(word))
    .filter((word) => path.basename(word) !== program && !kindOfPath(root, word))
    .sort((a, b) => b.length - a.length)
    .reduce((hidden, word) => hideKey(hidden, word, "[argument]"), text);
}

/** The same command for another folder than `root`: what it names in `root`, it still finds. */
export function withAbsolutePaths(commandLine: string, root: string): string {
  const paths: { word: Word; option: string; file: string }[] = [];
  walk(parse(commandLine), (node) => {
    for (const { word, isPath } of placesOf(node, root)) {
      const [, option = "", file = ""] = /^(--[\w-]+=)?(.*)$/s.exec(word.value) ?? [];
      // A word that the shell expands is not yet a path. One in backticks has no place of its own.
      const isPlain = !/[$`*?]|^~/.test(word.text) && commandLine.startsWith(word.text, word.pos);
      if (isPlain && file && !path.isAbsolute(file) && isPath(file))
        paths.push({ word, option, file });
    }
  });
  return paths
    .sort((a, b) => b.word.pos - a.word.pos)
    .reduce((line, { word, option, file }) => {
      const absolute = quoted(option + path.resolve(root, file));
      return line.slice(0, word.pos) + absolute + line.slice(word.end);
    }, commandLine);
}

interface Place {
  word: Word;
  isPath: (text: string) => boolean;
}

/** The words of a node that may be paths. */
function placesOf(node: SyntaxNode, root: string): Place[] {
  const exists = (text: string): boolean => kindOfPath(root, text) !== undefined;
  const hasSlash = (text: string): boolean => text.includes("/") && exists(text);
  if (node.type === "Redirect" && node.target && FILE_REDIRECTS.has(node.operator)) {
    return [{ word: node.target, isPath: () => true }];
  }
  if (node.type === "Assignment" && node.value.type === "Word") {
    return [{ word: node.value, isPath: node.name.endsWith("PATH") ? exists : isArgument }];
  }
  if (node.type !== "Command" || !node.name) return [];
  const isPath = node.name.value === "cd" ? exists : isArgument;
  const args = node.args.flatMap((word) => (word.type === "Word" ? { word, isPath } : []));
  // The shell looks for a program without a slash on the PATH.
  return [{ word: node.name, isPath: hasSlash }, ...args];

  /** A bare word that is also a folder's name is mostly something else, as in "ollama run". */
  function isArgument(text: string): boolean {
    return hasSlash(text) || kindOfPath(root, text) === "file";
  }
}

function kindOfPath(root: string, text: string): "file" | "folder" | undefined {
  try {
    return statSync(path.resolve(root, text)).isDirectory() ? "folder" : "file";
  } catch {
    return undefined;
  }
}

/** For sh or cmd. The quoting for containers is bash's own. */
function quoted(text: string): string {
  return process.platform === "win32" ? `"${text}"` : `'${text.replaceAll("'", "'\\''")}'`;
}
