// Puts esbuild's results, and the files that belong beside them, into dist/.
import fs from "node:fs";
import path from "node:path";
import { listFiles, replaceFile } from "../lib/files.mjs";
import { CLI, DIST, ROOT } from "../lib/paths.mjs";

/** @typedef {{ path: string, text: string | Buffer }} OutputFile */

/** @param {OutputFile[]} files */
export function writeFiles(files) {
  for (const file of files) replaceFile(file.path, file.text, file.path === CLI ? 0o755 : 0o644);
}

/** dockerode reads these at run time, from beside its own code, to talk to BuildKit. */
function protoFiles() {
  const folder = path.join(ROOT, "node_modules/dockerode/lib/proto");
  return fs.readdirSync(folder).map((name) => ({
    path: path.join(DIST, "proto", name),
    text: fs.readFileSync(path.join(folder, name), "utf8"),
  }));
}

/** Python and shell that go to Harbor with a Contract, as they are. */
function harborFiles() {
  const folder = path.join(ROOT, "extension/core/harness/harbor/shipped");
  return listFiles(folder)
    .filter((file) => /\.(py|sh)$/.test(file))
    .map((file) => ({
      path: path.join(DIST, "harbor-hooks", path.relative(folder, file)),
      text: fs.readFileSync(file, "utf8").replaceAll("\r\n", "\n"),
    }));
}

/** What libraries load at run time, and so cannot be bundled. @returns {OutputFile[]} */
export function runtimeFiles() {
  const wasm = fs.readFileSync(path.join(ROOT, "node_modules/highs/build/highs.wasm"));
  const offline = fs.readFileSync(path.join(ROOT, "extension/core/harbor/offline_docker.py"));
  return [
    ...protoFiles(),
    ...harborFiles(),
    { path: path.join(DIST, "highs.wasm"), text: wasm },
    { path: path.join(DIST, "harbor/offline_docker.py"), text: offline },
  ];
}

/** Clears what earlier builds left, which would otherwise be packaged. @param {OutputFile[]} files */
export function removeAllExcept(files) {
  const current = new Set(files.map((file) => file.path));
  for (const file of listFiles(DIST)) if (!current.has(file)) fs.rmSync(file, { force: true });
}
