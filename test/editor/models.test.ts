// Setting a model up, and what it then does: a rollout, an audit and probes.
import path from "node:path";
import { expect, test } from "vitest";
import { createProposal } from "../../extension/core/review/proposals/store";
import { loadTask } from "../../extension/core/task/task";
import { Workspace } from "../../extension/core/workspace/workspace";
import { pairTask, scriptedModel } from "../support/audit";
import { editorSession } from "../support/editor-session";
import { lineageFiles } from "../support/lineage";
import { type Answer, completion, modelServer, refusal, toolCall } from "../support/model-server";
import { storeVerdict, useBuiltCheckVersions } from "../support/verdicts";
import { eventually } from "../support/workbench";
import { REPOSITORY, writeFiles } from "../support/workspace";

const MODEL = "vscode:test/scripted";

/** A ready child of Forge, which the Frontier can probe. */
async function prepare(root: string): Promise<void> {
  const workspace = await Workspace.open(root);
  const parent = await loadTask(workspace.resolve("tasks/oak"));
  await createProposal(workspace, {
    proposer: "forge",
    title: "Harder",
    reasons: [],
    author: { kind: "person" },
    tokens: 0,
    attempts: [],
    details: { action: "increase-depth", skills: { keep: [], add: [], drop: [] } },
    parent,
    target: workspace.resolve("tasks/acorn"),
    files: workspace.resolve("tasks/sapling"),
    judgement: { checks: [], blockers: [], cautions: [] },
  });
}

const session = editorSession(
  {
    ...lineageFiles({ ash: null, twig: "ash", oak: null, sapling: "oak" }),
    ...pairTask("tasks/pair"),
  },
  { prepare, extensions: [path.join(REPOSITORY, "test/support/language-model")] },
);

const page = () => session.editor.webview();
const input = () => session.ui.question.locator(".quick-input-box input");

/** Has the editor's language model give these answers. */
async function editorModel(...answers: Answer[]) {
  const server = await modelServer(...answers);
  writeFiles(session.root, { "model-address.txt": server.baseUrl });
  return server;
}

async function openTask(name: string): Promise<void> {
  await session.editor.runCommand("Envwright: Open Task Page");
  await session.ui.answer("Open a Task's Page", name);
  await page().getByRole("heading", { name, exact: true }).waitFor();
}

async function keeps(asking: string, value: string): Promise<void> {
  await session.ui.question.getByText(asking).waitFor();
  expect(await input().inputValue()).toBe(value);
  await session.editor.page.keyboard.press("Enter");
}

test("Set Up a Model refuses a server that fails the second turn, and keeps what was typed", async () => {
  const { ui, editor } = session;
  const command = completion({ tool_calls: [toolCall("bash", { command: "echo ready" })] }, 5);
  const submit = completion({ tool_calls: [toolCall("submit")] }, 9);
  const { baseUrl, requests } = await modelServer(
    command,
    refusal(400, "Unknown role."),
    command,
    submit,
  );
  await editor.runCommand("Envwright: Set Up a Model…");
  await ui.choose("An OpenAI-compatible endpoint");
  await ui.answer("The endpoint's address", baseUrl);
  await ui.answer("The key", "sk-typed-once");
  await ui.answer("The model's name", "agent");
  await ui.toast("not in the second turn").waitFor();
  await ui.question.getByText("The Test Failed").waitFor();
  await editor.screenshot("model-failed");

  await ui.choose("Change what I entered");
  await keeps("The endpoint's address", baseUrl);
  await keeps("The key", "sk-typed-once");
  await keeps("The model's name", "agent");
  await ui.toast("agent answered twice").waitFor();
  expect(requests[3]?.authorization).toBe("Bearer sk-typed-once");
});

test("a language model of the editor is set up, and solves a task turn by turn", async () => {
  const { ui, editor } = session;
  const solving = "```bash\necho $((6 * 7)) | tee /app/answer.txt\n```";
  const { requests } = await editorModel((response, request) => {
    const hasActed = request.messages.some(({ role }) => role === "assistant");
    completion({ content: hasActed ? "SUBMIT" : solving })(response, request);
  });
  await editor.runCommand("Envwright: Set Up a Model…");
  await ui.choose("A language model of VS Code");
  await ui.choose("Scripted");
  await ui.toast(`${MODEL} answered twice`).waitFor();

  await openTask("ash");
  await editor.runCommand("Envwright: Run Rollouts…");
  await ui.choose("your model");
  await ui.choose("1 rollout");
  await ui.toast("pass rate 1.00").waitFor();
  expect(requests.at(-1)?.body.messages.at(-1)?.content.trim()).toBe("42");
});

test("a quick verify tells the whole verdict, which Audit with a Model then lowers", async () => {
  const { ui, editor, root } = session;
  const { model, asked } = scriptedModel();
  await editorModel(async (response, request) => {
    const messages = request.messages.map(({ content }) => ({ role: "user" as const, content }));
    const { text } = await model.complete({ messages }, new AbortController().signal);
    completion({ content: text })(response, request);
  });
  const announces = async (command: string, news: string | RegExp) => {
    await editor.runCommand("Notifications: Clear All Notifications");
    await editor.runCommand(`Envwright: ${command}`);
    await eventually(() => ui.toast("pair: ").innerText()).toMatch(news);
  };
  await openTask("pair");
  await announces("Verify Quickly", "pair: partial");
  await ui.toast("pair: partial").getByRole("button", { name: "Run Every Check" }).waitFor();
  await useBuiltCheckVersions();
  await storeVerdict(await Workspace.open(root), path.join(root, "tasks/pair"));
  await announces("Verify Quickly", "pair: gold");

  await editor.runCommand("Envwright: Audit with a Model…");
  await ui.answer("Audit pair", `model:${MODEL}`);
  await ui.clickInDialog("Audit");
  await ui.toast(/pair: (flagged|failed)/).waitFor({ timeout: 240_000 });
  expect(asked.map(({ role }) => role)).toEqual(
    expect.arrayContaining(["attacker", "solver", "reader"]),
  );
  await ui.row("Tasks", /^pair, (flagged|failed)/).waitFor();
  await editor.screenshot("audited");

  await announces("Verify Quickly", /pair: (flagged|failed)/);
  await editor.runCommand("Testing: Focus on Test Explorer View");
  await ui.test(/^pair \(Failed\)/).waitFor();
  await ui.showViews();
});

async function probeFails(title: string): Promise<void> {
  const { ui } = session;
  await ui.question.getByText(title).waitFor();
  await ui.choose(MODEL);
  await ui.answer("Rollouts of", "1");
  await ui.toast(/The probe measured nothing.*Out of quota/).waitFor();
}

test("Open Lineage shows the family that was asked for, and a Probe of it that fails says why", async () => {
  const { ui, editor } = session;
  const { requests } = await editorModel(refusal(429, "Out of quota."));
  const heading = (name: string) => page().getByRole("heading", { name: `Lineage of ${name}` });
  const pickOak = async () => {
    await page().getByRole("combobox", { name: "Lineage" }).click();
    await page().getByRole("option", { name: /^oak/ }).click();
    await heading("oak").waitFor();
  };
  await openTask("ash");
  await editor.runCommand("Envwright: Open Lineage");
  await heading("ash").waitFor();
  await pickOak();
  // Once from behind another tab, and once while it is in front.
  await openTask("ash");
  await editor.runCommand("Envwright: Open Lineage");
  await heading("ash").waitFor();
  await pickOak();
  await ui.fromMenu(ui.row("Tasks", /^ash,/), "Open Lineage");
  await heading("ash").waitFor();

  await page().getByRole("button", { name: "Probe", exact: true }).click();
  await probeFails("Probe the Generations of ash");
  await editor.screenshot("probe-failed");
  // Ash has its rollout already.
  expect(JSON.stringify(requests).match(/This is \w+/g)).toEqual(["This is twig"]);
});

test("so does a Probe of the children on the Frontier", async () => {
  await editorModel(refusal(429, "Out of quota."));
  await session.editor.runCommand("Envwright: Open Frontier");
  await page().getByRole("tab", { name: "Predictions" }).click();
  await page().getByRole("button", { name: "Probe the children" }).click();
  await probeFails("Probe the Children");
});
