import fs from "node:fs";
import path from "node:path";

/** @param {string} file @returns {unknown} */
export function readJson(file) {
  return JSON.parse(fs.readFileSync(file, "utf8"));
}

/** @param {string} file */
export function readIfPresent(file) {
  try {
    return fs.readFileSync(file, "utf8");
  } catch {
    return undefined;
  }
}

/**
 * Writes through a rename, so that a process reading the file never sees half of it.
 * @param {string} file @param {string | Uint8Array} content @param {number} [mode]
 */
export function replaceFile(file, content, mode) {
  const draft = `${file}.${process.pid}.tmp`;
  fs.mkdirSync(path.dirname(file), { recursive: true });
  fs.writeFileSync(draft, content, { mode });
  fs.renameSync(draft, file);
}

/** Every file below a folder, or none if there is no such folder. @param {string} folder */
export function listFiles(folder) {
  if (!fs.existsSync(folder)) return [];
  return fs
    .readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => path.join(entry.parentPath, entry.name));
}
