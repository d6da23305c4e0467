import { chmod, mkdir, readdir, rm, rmdir, writeFile } from "node:fs/promises";
import path from "node:path";
import * as z from "zod";
import { systemCode } from "../../errors/errors";
import { exists } from "../../files/files";
import type { ModelReply } from "../../model/model";
import { TASK_FILE } from "../../task/config";
import { BadReply, parseReply } from "../reply";
import type { Bundle } from "./bundle";

const content = z.string("expected the file's text, or null to delete it").nullable();
const words = z.string().trim().min(1).optional().catch(undefined);

const fileList = z.array(z.object({ path: z.string(), content }));
const fileMap = z
  .record(z.string(), content)
  .transform((files) => Object.entries(files).map(([path, content]) => ({ path, content })));

const replySchema = z.object({
  // A repair keeps its task's name, and a child without one is named after its parent.
  task_name: words,
  instruction_md: z.string().regex(/\S/, "it is blank").nullish(),
  files: z.union(
    [fileList, fileMap],
    "expected a map from each path to the file's text, or to null",
  ),
  metadata: z
    .object({ description: words, summary: words, action: words, projection: words })
    .catch({}),
});

export type Rewrite = z.infer<typeof replySchema>;

export function parseRewrite(reply: ModelReply): Rewrite {
  return parseReply(reply, replySchema);
}

function checkedPath(given: string, bundle: Bundle): string {
  const parts = given.replace(/^(\.\/)+/, "").split("/");
  const isOdd = (part: string): boolean =>
    ["", ".", "..", ".git", ".envwright"].includes(part.toLowerCase()) || /[\\:\p{Cc}]/u.test(part);
  if (parts.some(isOdd)) {
    const message = `The path ${JSON.stringify(given)} is not a plain path inside the task's folder.`;
    throw new BadReply("path-outside", message, "Use relative paths such as environment/data.csv.");
  }
  // Without case, as some file systems compare. This also keeps writes from passing through a link.
  const folded = (file: string): string => `${file.normalize().toLowerCase()}/`;
  const kept = bundle.withheld.find((file) =>
    folded(parts.join("/")).startsWith(folded(file.path)),
  );
  if (kept) {
    throw new BadReply(
      "withheld-file",
      `The reply changes ${kept.path}, which was not shown (${kept.why}).`,
      "Leave that file out, and put new data in a new file.",
    );
  }
  return parts.join("/");
}

/** Every path is checked before anything is written. Null stands for a deletion. */
function editsOf(
  { files, instruction_md: instruction }: Rewrite,
  bundle: Bundle,
): Map<string, string | null> {
  const edits = new Map(files.map((file) => [checkedPath(file.path, bundle), file.content]));
  if (edits.get(TASK_FILE) === null) {
    throw new BadReply("wrong-shape", `The reply deletes ${TASK_FILE}.`, "Leave that file out.");
  }
  if (!instruction || !bundle.shown.has("instruction.md")) return edits;
  const copy = edits.get("instruction.md");
  if (copy !== undefined && copy?.trim() !== instruction.trim()) {
    throw new BadReply(
      "wrong-shape",
      "instruction_md and the file instruction.md differ.",
      "Give the instruction once, as instruction_md.",
    );
  }
  return edits.set("instruction.md", `${instruction.trim()}\n`);
}

/** Lays a reply over the copy of the bundle that is in `folder`. */
export async function applyRewrite(
  folder: string,
  rewrite: Rewrite,
  bundle: Bundle,
  mayEdit: (file: string) => boolean = () => true,
): Promise<void> {
  const all = [...editsOf(rewrite, bundle)].filter(
    ([file, text]) => text !== bundle.shown.get(file),
  );
  // A model that repeats a file seldom keeps its line ends.
  const plain = (text?: string | null): string | undefined => text?.replaceAll("\r\n", "\n").trim();
  const outside = all.flatMap(([file, text]) =>
    mayEdit(file) || plain(text) === plain(bundle.shown.get(file)) ? [] : file,
  );
  if (outside.length) {
    const message = `The reply changes ${outside.join(", ")}, outside the parts that were chosen.`;
    throw new BadReply("outside-parts", message, "Edit only those, and make them fit the rest.");
  }
  const edits = all.filter(([file]) => mayEdit(file));
  // Deletions first, so that a folder can take the place of a file.
  for (const [file, text] of edits.sort((a, b) => Number(b[1] === null) - Number(a[1] === null))) {
    try {
      await (text === null ? deleteFile(folder, file) : putFile(path.join(folder, file), text));
    } catch (error) {
      if (!/EISDIR|ENOTDIR|EEXIST|ENAMETOOLONG/.test(systemCode(error) ?? "")) throw error;
      throw new BadReply(
        "wrong-shape",
        `${file} cannot be a file in this task.`,
        "Name files one by one, and no folders.",
      );
    }
  }
}

async function putFile(file: string, text: string): Promise<void> {
  await mkdir(path.dirname(file), { recursive: true });
  await writeFile(file, text);
  if (file.endsWith(".sh") || text.startsWith("#!")) await chmod(file, 0o755);
}

/** Also removes the folders that this empties, which git would not keep. */
async function deleteFile(folder: string, file: string): Promise<void> {
  if (!(await exists(path.join(folder, file)))) return;
  await rm(path.join(folder, file));
  for (let above = path.dirname(file); above !== "."; above = path.dirname(above)) {
    if ((await readdir(path.join(folder, above))).length) return;
    await rmdir(path.join(folder, above));
  }
}
