import { expect, test } from "vitest";
import { collectArtifacts } from "../../../extension/core/environment/artifacts";
import { fileEntry, folderEntry } from "../../../extension/core/sandbox/files";
import type { Sandbox, SandboxFile } from "../../../extension/core/sandbox/sandbox";
import { parseTaskConfig } from "../../../extension/core/task/config";
import { stepsOf } from "../../../extension/core/task/steps";

function collect(out: SandboxFile[]) {
  const download = (source: string) => Promise.resolve(source === "/out" ? out : []);
  const config = parseTaskConfig('artifacts = [{ source = "/out", exclude = ["*.tmp"] }]');
  return collectArtifacts(
    { service: () => ({ download }) } as unknown as Sandbox,
    stepsOf(config, () => true)[0]!,
    { workdir: "/", stopsMain: false, signal: new AbortController().signal },
  );
}

test("an artifact past the size limit is flagged, and the rest of it is kept", async () => {
  // A download gives a file past its limit without content. A real one would take gigabytes.
  const huge = (file: string) => ({ ...fileEntry(file, ""), content: undefined });
  const out = [folderEntry("/out"), huge("/out/a.tmp"), huge("/out/b"), fileEntry("/out/c", "")];
  const { flags, atSource } = await collect(out);
  expect(flags).toMatchObject([
    { rule: "artifact-too-large", message: expect.stringContaining("/out/b was left out") },
  ]);
  expect(atSource.map((file) => file.path)).toEqual(["/out", "/out/c"]);
});

test("an artifact keeps odd names and inner links, but no link that climbs out through another", async () => {
  const link = (file: string, linkTarget: string) => ({
    ...fileEntry(file, ""),
    kind: "link" as const,
    linkTarget,
  });
  const kept = [
    folderEntry("/out"),
    fileEntry("/out/...", ""),
    folderEntry("/out/sub"),
    link("/out/here", "."),
    link("/out/sub/up", "./../here/..."),
  ];
  // Read as text this is /out/tests/expected. The system follows `here`, and reaches /tests.
  const { atSource } = await collect([...kept, link("/out/answer", "here/../tests/expected")]);
  expect(atSource).toEqual(kept);
});
