import fs from "node:fs";
import path from "node:path";
import { describe, expect, it } from "vitest";
import type { Model } from "../../../extension/core/model/model";
import { completion, modelServer, refusal } from "../../support/model-server";
import { openModelAt } from "../../support/specs";
import { tempFolder } from "../../support/workspace";

const ask = (model: Model, content: string, signal = new AbortController().signal) =>
  model.complete({ messages: [{ role: "user", content }] }, signal);
const failsWith = (code: string) => ({ failure: { code } });

describe("a command", () => {
  const open = (line: string) => openModelAt(`command:${line}`, { root: ".", origin: "user" });

  it("gets the prompt and gives the reply", async () => {
    expect(await ask(await open("tr a-z A-Z"), "héllo")).toMatchObject({ text: "HéLLO" });
  });

  it("reports its status and its last words", async () => {
    await expect(ask(await open("echo broken >&2; exit 3"), "x")).rejects.toMatchObject({
      failure: { message: expect.stringContaining("status 3"), detail: "broken" },
    });
  });

  it("is stopped by a cancel, and by its own endless output", async () => {
    await expect(ask(await open("sleep 60"), "x", AbortSignal.timeout(50))).rejects.toThrow();
    expect((await ask(await open("yes"), "x")).cutOff).toBe(true);
  });

  it("never comes from a workspace file", async () => {
    await expect(openModelAt("model:command:true", { root: "." })).rejects.toMatchObject(
      failsWith("command-from-file"),
    );
  });
});

describe("a recording", () => {
  it("plays back replies in order, and refusals too", async () => {
    const root = tempFolder();
    const { baseUrl } = await modelServer(
      completion({ content: "one" }, 5),
      completion({ content: "two" }),
      refusal(400, "context length exceeded"),
    );
    const live = await openModelAt("m", { root, endpoint: { baseUrl }, record: "a/r.jsonl" });
    const replies = [await ask(live, "same"), await ask(live, "same")];
    await expect(ask(live, "long")).rejects.toThrow();

    const played = await openModelAt("recorded:a/r.jsonl", { root });
    expect(played).toMatchObject({ name: "m", kind: "recorded" });
    expect([await ask(played, "same"), await ask(played, "same")]).toEqual(replies);
    await expect(ask(played, "long")).rejects.toMatchObject(failsWith("context-full"));
    await expect(ask(played, "same")).rejects.toThrow("has been used");
    await expect(ask(played, "other")).rejects.toThrow("no reply to this prompt");
  });

  it("follows a conversation whose output differs, with a warning, and prefers the same output", async () => {
    const root = tempFolder();
    const { baseUrl } = await modelServer(
      ...["one", "two"].map((content) => completion({ content })),
    );
    const after = (model: Model, command: string, output: string) =>
      model.complete(
        {
          messages: [
            { role: "user", content: "task" },
            { role: "assistant", content: command },
            { role: "user", content: output },
          ],
        },
        new AbortController().signal,
      );
    const live = await openModelAt("m", { root, endpoint: { baseUrl }, record: "r.jsonl" });
    await after(live, "date", "Monday");
    await after(live, "date", "Tuesday");

    const played = await openModelAt("recorded:r.jsonl", { root });
    await expect(after(played, "ls", "Monday")).rejects.toThrow("no reply to this prompt");
    expect(await after(played, "date", "Tuesday")).toEqual({
      text: "two",
      toolCalls: [],
      cutOff: false,
    });
    expect(await after(played, "date", "Friday")).toMatchObject({
      text: "one",
      warning: expect.stringContaining("other output"),
    });
  });

  it("is not added to a file of another kind", async () => {
    const root = tempFolder({ "notes.md": "mine\n" });
    await expect(
      openModelAt("command:cat", { root, origin: "user", record: "notes.md" }),
    ).rejects.toMatchObject({ failure: { code: "invalid-file", line: 1 } });
    expect(fs.readFileSync(path.join(root, "notes.md"), "utf8")).toBe("mine\n");
  });

  it("that a workspace file names must lie in the workspace", async () => {
    const root = path.join(tempFolder({ "r.jsonl": "", "inner/x": "" }), "inner");
    await expect(openModelAt("recorded:../r.jsonl", { root })).rejects.toMatchObject(
      failsWith("path-leaves-folder"),
    );
  });
});

it("lets the host add a kind", async () => {
  const editor = async (name: string) => ({ name, kind: "editor" }) as Model;
  expect(await openModelAt("model:vscode:x", { root: ".", kinds: { vscode: editor } })).toEqual({
    name: "x",
    kind: "editor",
  });
});
