// Bundling copies other people's code into dist/, so their licences have to travel with it.
import fs from "node:fs";
import path from "node:path";
import { readJson } from "../lib/files.mjs";
import { ROOT } from "../lib/paths.mjs";

/** @param {import("esbuild").Metafile[]} metafiles */
function bundledPackageFolders(metafiles) {
  const folders = metafiles
    .flatMap((metafile) => Object.values(metafile.outputs))
    .flatMap((output) => Object.keys(output.inputs))
    .flatMap((file) => /^[^:]*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(file) ?? []);
  return [...new Set(folders)].sort().map((folder) => path.resolve(ROOT, folder));
}

/** @param {string} folder */
function notice(folder) {
  const { name, version, license } =
    /** @type {{ name: string, version: string, license?: string }} */ (
      readJson(path.join(folder, "package.json"))
    );
  const texts = fs
    .readdirSync(folder, { withFileTypes: true })
    .filter((entry) => entry.isFile() && /^((un)?licen[cs]e|copying|notice)/i.test(entry.name))
    .map((entry) => fs.readFileSync(path.join(folder, entry.name), "utf8").trim());
  return [`${name} ${version}${license ? ` (${license})` : ""}`, ...texts].join("\n\n");
}

/** @param {import("esbuild").Metafile[]} metafiles */
export function thirdPartyNotices(metafiles) {
  const sections = [
    "Envwright's bundles contain code from these packages.",
    ...bundledPackageFolders(metafiles).map(notice),
  ];
  return `${sections.join(`\n\n${"=".repeat(80)}\n\n`)}\n`;
}
