import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { rewriteFile } from "../../../extension/core/task/write";
import { writeAtomic } from "../../../extension/core/files/files";
import { tempFolder } from "../../support/workspace";

test("an output that names an open stream is written to it", async () => {
  const file = path.join(tempFolder(), "report");
  const descriptor = fs.openSync(file, "w");
  await writeAtomic(`/dev/fd/${descriptor}`, "text").finally(() => fs.closeSync(descriptor));
  expect(fs.readFileSync(file, "utf8")).toBe("text");
});

test("an edit goes through a link, but what we store replaces it", async () => {
  const root = tempFolder({ shared: "old" });
  const link = path.join(root, "link");
  fs.symlinkSync("shared", link);
  await rewriteFile(link, "edited");
  await writeAtomic(link, "stored");
  expect(fs.readFileSync(path.join(root, "shared"), "utf8")).toBe("edited");
  expect(fs.lstatSync(link).mode & 0o111).toBe(0);
});
