import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { expect, it } from "vitest";
import { compareFolders, unifiedDiff } from "../../../extension/core/review/proposals/changes";
import { hashFolder } from "../../../extension/core/files/tree";
import { tempFolder } from "../../support/workspace";

it("lists what differs, as a diff that git can apply", async () => {
  const same = { "same.txt": "same\n", "mode.txt": "x\n" };
  const before = tempFolder({
    ...same,
    "gone.txt": "old\n",
    "a/ends.txt": "one\n",
    "é b.txt": "1\n2",
  });
  const after = tempFolder({
    ...same,
    "new.sh": "new\n",
    "a/ends.txt": "one\r\n",
    "é b.txt": "1\n3",
    empty: "",
  });
  fs.chmodSync(path.join(after, "mode.txt"), 0o755);
  const changes = await compareFolders(before, after);
  expect(changes.map((change) => `${change.kind} ${change.path}`)).toEqual([
    "modified a/ends.txt",
    "added empty",
    "removed gone.txt",
    "modified mode.txt",
    "added new.sh",
    "modified é b.txt",
  ]);
  execFileSync("git", ["apply", "--whitespace=nowarn"], {
    cwd: before,
    input: await unifiedDiff(changes),
  });
  expect(await hashFolder(before)).toBe(await hashFolder(after));
});

it("names a change that has no lines to show", async () => {
  const before = tempFolder({ "data.bin": Buffer.from([0, 1]), "text.txt": "é\n" });
  const after = tempFolder({
    "data.bin": Buffer.from([0, 2]),
    "text.txt": Buffer.from("é\n", "latin1"),
  });
  const diff = await unifiedDiff(await compareFolders(before, after));
  expect(diff).toMatch(/Binary or large files a\/data.bin/);
  expect(diff).toMatch(/text.txt .* differ in encoding/);
});
