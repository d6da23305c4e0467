import { expect, test } from "vitest";
import { collectArtifacts } from "../../../extension/core/environment/artifacts";
import { fileEntry, folderEntry } from "../../../extension/core/sandbox/files";
import type { Sandbox } from "../../../extension/core/sandbox/sandbox";
import { parseTaskConfig } from "../../../extension/core/task/config";
import { partsOf } from "../../../extension/core/task/parts";

test("an artifact past the size limit is flagged, and the rest of it is kept", async () => {
  // A download gives a file past its limit without content. A real one would take gigabytes.
  const huge = (file: string) => ({ ...fileEntry(file, ""), content: undefined });
  const out = [folderEntry("/out"), huge("/out/a.tmp"), huge("/out/b"), fileEntry("/out/c", "")];
  const download = (source: string) => Promise.resolve(source === "/out" ? out : []);
  const config = parseTaskConfig('artifacts = [{ source = "/out", exclude = ["*.tmp"] }]');
  const { flags, atSource } = await collectArtifacts(
    { service: () => ({ download }) } as unknown as Sandbox,
    partsOf(config, () => true)[0]!,
    { workdir: "/", stopsMain: false, signal: new AbortController().signal },
  );
  expect(flags).toMatchObject([
    { rule: "artifact-too-large", message: expect.stringContaining("/out/b was left out") },
  ]);
  expect(atSource.map((file) => file.path)).toEqual(["/out", "/out/c"]);
});
