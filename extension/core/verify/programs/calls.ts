// Records how the tests call a program, what it answers, and which of its branches they reach.
import path from "node:path";
import { fileEntry, folderEntry } from "../../sandbox/files";
import type { SandboxFile } from "../../sandbox/sandbox";
import { quote } from "../../util/quote";
import { isBinary } from "../../util/text";
import type { Branch } from "./branches";
import { type Program, shebangOf } from "./program";

export interface Call {
  cwd: string;
  args: string[];
  stdin: string;
  /** By the index of each argument that named a file or a folder: the text of a small file. */
  inputs: Map<number, string | undefined>;
  stdout: string;
  stderr: string;
  status: number;
  written: { path: string; text: string }[];
}

export interface Recording {
  /** It was run or imported. */
  isLoaded: boolean;
  calls: Call[];
  /** The indexes of the branches that were taken. */
  reached: Set<number>;
}

export const CALLS_FOLDER = "/.envwright-calls";
export const MAX_RECORDED_BYTES = 32 * 1024;
const MAX_CALLS = 40;
const RECORDER = `${CALLS_FOLDER}/record`;

/** The recorder takes a program's index, an interpreter, the program and its arguments. */
export function recorderFiles(outputFolders: string[]): SandboxFile[] {
  const script = `id=$1; shift; export "ENVWRIGHT_CALL_$id=1"
for n in {1..${MAX_CALLS}}; do
  call=${CALLS_FOLDER}/$id/call.$n
  [ ! -d $call ] && mkdir $call 2> /dev/null && break
  call=
done
[ "$call" ] || exec "$@"
printf '%s\\0' "$PWD" "\${@:3}" > $call/args
n=0
for arg in "\${@:3}"; do
  if [ -f "$arg" ]; then head -c ${MAX_RECORDED_BYTES + 1} "$arg" > $call/input.$n
  elif [ -d "$arg" ]; then mkdir $call/input.$n; fi
  n=$((n + 1))
done 2> /dev/null
# File times move in ticks, and a quick program would write within this one.
: > $call/began; sleep 0.02
"$@" < <(exec tee $call/stdin 2> /dev/null) 2> $call/stderr | tee $call/stdout
status=\${PIPESTATUS[0]}
cat $call/stderr >&2
n=0
for place in "$PWD" ${outputFolders.map(quote).join(" ")} "\${@:3}"; do
  [[ $place == /* ]] || place=$PWD/$place
  [ "$place" = / ] || [ ! -e "$place" ] || find "$place" -maxdepth 3 -type f -newer $call/began ! -name '*.pyc'
done 2> /dev/null | sort -u | head -n 20 | while IFS= read -r file; do
  n=$((n + 1)); printf %s "$file" > $call/name.$n
  head -c ${MAX_RECORDED_BYTES + 1} "$file" > $call/written.$n
done 2> /dev/null
echo $status > $call/status
exit $status
`;
  return [folderEntry(CALLS_FOLDER), fileEntry(RECORDER, script)];
}

/** Any user may be the one that the tests run it as. */
export function folderFor(index: number): SandboxFile {
  return folderEntry(`${CALLS_FOLDER}/${index}`, 0o777);
}

/** The program as it is, but that it goes through the recorder and marks the branches it takes. */
export function instrumented(program: Program, index: number, branches: Branch[]): string {
  const isPython = program.language === "python";
  const mark = (name: string): string => {
    const folder = `${CALLS_FOLDER}/${index}/${name}`;
    // Once only, since a branch may lie in a hot loop.
    return isPython
      ? `globals().get("_${name}") or globals().update(_${name}=__import__("os").makedirs("${folder}", exist_ok=True) or 1)`
      : `[ -d ${folder} ] || mkdir -p ${folder}`;
  };
  const inserts = branches.map(({ start }, at) => {
    const lead = program.text.slice(program.text.lastIndexOf("\n", start - 1) + 1, start);
    return { start, text: mark(`branch${at}`) + (lead.trim() ? "; " : `\n${lead}`) };
  });
  const guard = `ENVWRIGHT_CALL_${index}`;
  const hook = isPython
    ? `if __name__ == "__main__" and "${guard}" not in __import__("os").environ: raise SystemExit(__import__("subprocess").call(["/bin/bash", "${RECORDER}", "${index}", __import__("sys").executable, __file__] + __import__("sys").argv[1:]))`
    : `[ -n "\${${guard}-}" ] || [ "\${BASH_SOURCE-$0}" != "$0" ] || exec /bin/bash ${RECORDER} ${index} bash "$0" "$@"`;
  const future = isPython ? /^[^]*^from __future__ .*\n/m.exec(program.text)?.[0] : undefined;
  const start = (future ?? shebangOf(program.text)).length;
  return [{ start, text: `${mark("loaded")}\n${hook}\n` }, ...inserts]
    .sort((a, b) => b.start - a.start)
    .reduce(
      (text, one) => text.slice(0, one.start) + one.text + text.slice(one.start),
      program.text,
    );
}

/** `files` is what the folder of calls holds after a grading. */
export function recordingOf(files: SandboxFile[], index: number): Recording {
  const folder = `${CALLS_FOLDER}/${index}`;
  const byPath = new Map(files.map((file) => [file.path, file]));
  const textOf = (file: string): string | undefined => {
    const content = byPath.get(file)?.content;
    return content && !isBinary(content) ? content.toString() : undefined;
  };
  const numbered = (prefix: string): number[] =>
    [...byPath.keys()]
      .filter((file) => file.startsWith(prefix) && /^\d+$/.test(file.slice(prefix.length)))
      .map((file) => Number(file.slice(prefix.length)))
      .sort((a, b) => a - b);
  const calls = numbered(`${folder}/call.`).flatMap((number): Call[] => {
    const call = `${folder}/call.${number}`;
    const words = byPath.get(`${call}/args`)?.content?.toString().split("\0").slice(0, -1);
    const [cwd, ...args] = words ?? [];
    const [stdout, status] = [textOf(`${call}/stdout`), textOf(`${call}/status`)];
    if (cwd === undefined || stdout === undefined || !status) return [];
    const written = numbered(`${call}/name.`).flatMap((at) => {
      const [name, text] = [textOf(`${call}/name.${at}`), textOf(`${call}/written.${at}`)];
      return name && text !== undefined ? { path: path.posix.normalize(name), text } : [];
    });
    const inputs = new Map(
      numbered(`${call}/input.`).map((at) => [at, textOf(`${call}/input.${at}`)]),
    );
    const [stdin = "", stderr = ""] = [textOf(`${call}/stdin`), textOf(`${call}/stderr`)];
    return [{ cwd, args, stdin, inputs, stdout, stderr, status: Number(status), written }];
  });
  return {
    isLoaded: byPath.has(`${folder}/loaded`),
    calls,
    reached: new Set(numbered(`${folder}/branch`)),
  };
}
