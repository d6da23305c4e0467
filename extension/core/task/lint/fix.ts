import { isUtf8 } from "node:buffer";
import { readFile } from "node:fs/promises";
import path from "node:path";
import { writeAtomic } from "../../files/files";
import { utf16Encoding } from "../../util/text";
import { type LintFinding, type LintOptions, lintTask, type QuickFix } from "./lint";

/** Applies the safe quick fixes on disk. Gives what was fixed, and the findings that are left. */
export async function fixTask(
  folder: string,
  levels?: LintOptions["levels"],
): Promise<{ fixed: LintFinding[]; findings: LintFinding[] }> {
  const fixed: LintFinding[] = [];
  for (;;) {
    // Each fix holds whole files, so the next one has to start from the new text.
    const findings = await lintTask(folder, { levels });
    const next = await firstFixable(
      folder,
      findings.filter(
        ({ rule, file }) => !fixed.some((done) => done.rule === rule && done.file === file),
      ),
    );
    if (!next?.quickFix) return { fixed, findings };
    for (const [file, text] of Object.entries(next.quickFix.files))
      await writeAtomic(path.join(folder, file), text);
    fixed.push(next);
  }
}

async function firstFixable(
  folder: string,
  findings: LintFinding[],
): Promise<LintFinding | undefined> {
  for (const finding of findings) {
    if (finding.quickFix?.safe && (await hasKnownEncoding(folder, finding.quickFix)))
      return finding;
  }
  return undefined;
}

/** A file in an encoding that can only be guessed is never rewritten unasked. */
async function hasKnownEncoding(folder: string, { files }: QuickFix): Promise<boolean> {
  const contents = await Promise.all(
    Object.keys(files).map((file) => readFile(path.join(folder, file))),
  );
  return contents.every((bytes) => isUtf8(bytes) || utf16Encoding(bytes));
}
