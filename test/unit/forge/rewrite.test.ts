import { parseModel } from "../../../extension/core/model/spec";
import { openDryShop } from "./no-containers";
import fs from "node:fs";
import path from "node:path";
import { describe, expect, it, vi } from "vitest";
import type { ActionName } from "../../../extension/core/forge/actions";
import { forge } from "../../../extension/core/forge/batch/run";
import { openDrafts } from "../../../extension/core/use-cases/forge";
import { scrub } from "../../../extension/core/propose/rewrite/scrub";
import { PROPOSERS } from "../../../extension/core/proposers";
import { readProposal } from "../../../extension/core/review/proposals/store";
import {
  reviseProposal,
  validateProposal,
} from "../../../extension/core/review/proposals/validate";
import { lintTask } from "../../../extension/core/task/lint/lint";
import { loadTask } from "../../../extension/core/task/task";
import { verifyTask } from "../../../extension/core/verify/verify";
import { silentOperation } from "../../../extension/core/util/operation";
import { hashFolder } from "../../../extension/core/files/tree";
import { type Answer, completion, json, modelServer } from "../../support/model-server";
import { rewriteNumber, type Script } from "../../support/rewriting";
import { BASE_IMAGE, type Files, taskFiles, writeFiles } from "../../support/workspace";

const SEED = taskFiles("tasks/seed");

type Shop = Awaited<ReturnType<typeof openDryShop>>;

async function forgeSeed({ context, workspace }: Shop, action: ActionName = "increase-depth") {
  const request = { folders: [workspace.resolve("tasks/seed")], plan: { action } };
  return (await forge(context, request, silentOperation())).proposals[0]!;
}

async function forgeWith(writer: Script["writer"], files: Files = SEED, action?: ActionName) {
  const shop = await openDryShop(files, { writer });
  const before = await hashFolder(shop.workspace.root);
  const proposal = await forgeSeed(shop, action);
  expect(await hashFolder(shop.workspace.root)).toBe(before);
  return { ...shop, proposal, codes: proposal.validation!.blockers.map(({ code }) => code) };
}

describe("an endpoint", () => {
  const cut = JSON.stringify(rewriteNumber(1)).slice(0, 90);

  it.each<[string, Answer, string]>([
    ["prose", completion({ content: "I would add some edge cases." }), "not-json"],
    ["JSON cut at its limit", completion({ content: cut }, 5, "length"), "cut-off"],
    ["JSON that just stops", completion({ content: cut }), "cut-off"],
    ["an empty message", completion({ content: "" }), "empty-reply"],
    ["a null message", completion({ content: null }), "empty-reply"],
    ["no choice", json({ choices: [] }), "model-bad-reply"],
    ["other JSON", completion({ content: '{"answer": 42}' }), "wrong-shape"],
  ])("that returns %s yields a failed proposal, and changes nothing", async (_, answer, code) => {
    const { baseUrl, requests } = await modelServer(answer);
    const shop = await openDryShop(SEED);
    const access = { endpoint: { baseUrl }, retry: { retries: 0, firstWaitMs: 0 } };
    const before = await hashFolder(shop.workspace.root);
    const proposal = await forgeSeed({
      ...shop,
      context: { ...shop.context, model: parseModel("m", "user"), access },
    });
    expect(proposal).toMatchObject({ status: "failed", validation: { blockers: [{ code }] } });
    expect(proposal.summary).toBe(proposal.validation!.blockers[0]!.message);
    expect(requests).toHaveLength(6);
    expect(requests[0]!.body).toMatchObject({ temperature: 0.7 });
    expect(JSON.stringify(requests)).not.toContain("not a chat completion");
    expect(await hashFolder(shop.workspace.root)).toBe(before);
  });
});

describe("a reply is refused", () => {
  const withFiles = (files: Record<string, string | null>) => rewriteNumber(1, files);

  it.each([
    ["instruction-only", { ...rewriteNumber(1), files: {} }],
    ["unchanged", { task_name: "same", files: {} }],
    [
      "ignores-action",
      withFiles({ "tests/test.sh": `${SEED["tasks/seed/tests/test.sh"]}# new\n` }),
    ],
    ["ignores-action", { ...rewriteNumber(1), metadata: { projection: "reduce" } }],
    ["path-outside", withFiles({ "../other/instruction.md": "x" })],
    ["path-outside", withFiles({ "/answer.txt": "x" })],
    ["path-outside", withFiles({ "tests\\..\\..\\x": "x" })],
    ["wrong-shape", withFiles({ "task.toml": null })],
    ["wrong-shape", withFiles({ tests: "x" })],
    ["wrong-shape", withFiles({ "instruction.md": "Another text." })],
    ["no-oracle", withFiles({ "solution/solve.sh": null })],
    ["new-image", withFiles({ "environment/Dockerfile": "FROM alpine:3\n" })],
    [
      "new-image",
      withFiles({
        "environment/Dockerfile": `FROM ${BASE_IMAGE}\nCOPY --from=alpine:3 /bin /opt\n`,
      }),
    ],
    [
      "new-image",
      withFiles({ "environment/docker-compose.yaml": "services:\n  db:\n    image: redis\n" }),
    ],
    [
      "new-image",
      withFiles({ "task.toml": '[verifier.environment]\ndocker_image = "alpine:3"\n' }),
    ],
  ])("as %s before any container starts (%#)", async (code, reply) => {
    vi.mocked(verifyTask).mockClear();
    const { proposal, codes } = await forgeWith(() => reply);
    expect(proposal.status).toBe("failed");
    expect(codes).toContain(code);
    expect(verifyTask).not.toHaveBeenCalled();
  });

  it("for a separate verifier with a network that the parent lacks", async () => {
    const offline = '[environment]\nnetwork_mode = "no-network"\n';
    const toml = `${offline}[verifier.environment]\nnetwork_mode = "public"\n`;
    const seed = taskFiles("tasks/seed", { "task.toml": offline });
    const { codes } = await forgeWith(() => withFiles({ "task.toml": toml }), seed);
    expect(codes).toContain("new-network");
  });

  it("for a task.toml that does not parse, with its line", async () => {
    const { proposal } = await forgeWith(() => withFiles({ "task.toml": "\n[agent\n" }));
    expect(proposal.summary).toMatch(/^task\.toml:2/);
  });

  it("as a near copy of another task, or of a waiting child", async () => {
    const { instruction_md, files } = rewriteNumber(1);
    const twin = taskFiles("tasks/twin", { ...files, "instruction.md": instruction_md });
    const { proposal } = await forgeWith(() => rewriteNumber(1), { ...SEED, ...twin });
    expect(proposal.summary).toContain("near copy of twin");

    const shop = await forgeWith(() => rewriteNumber(1));
    expect((await forgeSeed(shop)).summary).toContain("near copy of child-1");
    const { id } = shop.proposal;
    const again = await validateProposal(PROPOSERS, shop.context, id, silentOperation());
    expect(again.status).toBe("ready");
  });

  it("where diversify only changes the figures", async () => {
    const renumbered = (file: string) =>
      String(SEED[`tasks/seed/${file}`]).replace("7", "8").replace("42", "48");
    const files = ["instruction.md", "solution/solve.sh", "tests/test.sh"];
    const reply = {
      task_name: "x",
      files: files.map((f) => ({ path: f, content: renumbered(f) })),
    };
    const { proposal } = await forgeWith(() => reply, SEED, "diversify-depth");
    expect(proposal.summary).toContain("near copy of its parent seed");
  });
});

describe("a child", () => {
  it("comes from fenced JSON among words, and records its parent", async () => {
    const reply = `Here {it} is:\n\`\`\`json\n${JSON.stringify(rewriteNumber(1))}\n\`\`\`\nDone.`;
    const { proposal } = await forgeWith(() => reply);
    expect(proposal).toMatchObject({
      status: "ready",
      target: "tasks/child-1",
      labels: ["model-written"],
    });
    expect((await loadTask(proposal.folder)).config.metadata.envwright).toMatchObject({
      parent: "seed",
      generation: 1,
      change: "increase-depth",
    });
  });

  it("gets two repairs of each of two samples, with what was wrong", async () => {
    const lazy = { ...rewriteNumber(1), files: {} };
    const { proposal, calls } = await forgeWith((_, call) => (call < 6 ? lazy : rewriteNumber(1)));
    expect(proposal.status).toBe("ready");
    expect(proposal.attempts.at(-1)).toMatchObject({ title: "sample 2, repair 2", objections: [] });
    const told = calls.map(({ prompt }) => prompt.includes("Only the instruction differs"));
    expect(told).toEqual([false, true, true, false, true, true]);
  });

  it("keeps large and binary fixtures, which the model is told of but may not change", async () => {
    const fixtures = {
      "environment/big.csv": "1,2,3\n".repeat(50_000),
      "environment/logo.png": Buffer.from([0x89, 0, 0xff, 1]),
    };
    const { proposal, calls } = await forgeWith(
      (_, call) => rewriteNumber(1, call === 1 ? { "environment/big.csv": "1,2,3\n" } : {}),
      taskFiles("tasks/seed", fixtures),
    );
    expect(calls[0]!.prompt).toContain("big.csv\n\nNOT SHOWN (too large, 300000 bytes)");
    expect(calls[0]!.prompt).toContain("logo.png\n\nNOT SHOWN (binary, 4 bytes)");
    expect(proposal.attempts[0]!.objections).toMatchObject([{ code: "withheld-file" }]);
    expect(proposal.status).toBe("ready");
    for (const [file, content] of Object.entries(fixtures)) {
      expect(fs.readFileSync(path.join(proposal.folder, file)).equals(Buffer.from(content))).toBe(
        true,
      );
    }
  });

  it("is not tried where the oracle would have to be cut", async () => {
    const files = taskFiles("tasks/seed", { "solution/solve.sh": "true\n".repeat(40_000) });
    const { codes, calls } = await forgeWith(() => "", files);
    expect([codes, calls]).toEqual([["too-large-to-rewrite"], []]);
  });

  it("keeps the canary of a benchmark's task, and says so", async () => {
    const instruction =
      "<!-- some-bench-canary GUID 0000 -->\nWrite 6 times 7 to /app/answer.txt.\n";
    const files = taskFiles("tasks/seed", { "instruction.md": instruction });
    const { proposal } = await forgeWith(() => rewriteNumber(1), files);
    expect(proposal.status).toBe("ready");
    expect(proposal.reasons.join()).toContain("canary");
    const findings = await lintTask(proposal.folder);
    expect(findings.map(({ rule }) => rule)).toContain("canary");
  });

  it("is revised from its own files and a comment", async () => {
    const { proposal, context, calls, workspace } = await forgeWith((_, call) =>
      rewriteNumber(call),
    );
    const request = { id: proposal.id, comment: "Use heavier crates." };
    const revised = await reviseProposal(PROPOSERS, context, request, silentOperation());
    expect(revised).toMatchObject({ status: "ready", parent: { path: "tasks/seed" } });
    expect(calls[1]!.prompt).toMatch(/Use heavier crates[^]*crate_b/);
    expect((await readProposal(workspace, proposal.id)).status).toBe("rejected");
  });

  it("written by a person starts as a copy with the brief, and is held to the same rules", async () => {
    const { workspace, context } = await openDryShop(SEED);
    const folders = [workspace.resolve("tasks/seed")];
    const request = { folders, plan: { action: "reduce-depth" as const } };
    const draft = (
      await openDrafts(workspace, { ...request, paths: request.folders }, silentOperation())
    )[0]!;
    expect(draft).toMatchObject({ status: "draft", labels: [] });
    expect(draft.reasons.join()).toContain("Make the task easier");
    const validate = () => validateProposal(PROPOSERS, context, draft.id, silentOperation());
    const { instruction_md, files } = rewriteNumber(1);
    writeFiles(draft.folder, { "instruction.md": instruction_md });
    expect((await validate()).summary).toContain("Only the instruction");
    writeFiles(draft.folder, files);
    expect((await validate()).status).toBe("ready");
  });
});

it("evidence loses what differs from run to run, but not a task's data", () => {
  const log = `/tmp/a/tests/x.py ran in 0.21s at ${new Date().toISOString()}, wanted 2020-01-02 12.50`;
  expect(scrub(log, ["/tmp/a"])).toBe(
    "tests/x.py ran in <duration> at <now>, wanted 2020-01-02 12.50",
  );
});
