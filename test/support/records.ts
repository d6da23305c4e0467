import fs from "node:fs";
import path from "node:path";

function filesBelow(folder: string): string[] {
  return fs
    .readdirSync(folder, { recursive: true, encoding: "utf8" })
    .map((name) => path.join(folder, name))
    .filter((file) => fs.statSync(file).isFile());
}

/** All that the files below a folder say, to search it for what must not be there. */
export function storedText(folder: string): string {
  return filesBelow(folder)
    .map((file) => fs.readFileSync(file, "utf8"))
    .join("\n");
}

/** Changes the JSON files of a job, as to make them what an earlier release wrote. */
export function editRecords(folder: string, edit: Parameters<typeof JSON.parse>[1]): void {
  fs.rmSync(path.join(folder, "envwright-cache.json"), { force: true });
  for (const file of filesBelow(folder).filter((each) => each.endsWith(".json")))
    fs.writeFileSync(file, JSON.stringify(JSON.parse(fs.readFileSync(file, "utf8"), edit)));
}
