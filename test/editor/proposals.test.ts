import path from "node:path";
import { expect, test } from "vitest";
import { editorSession } from "../support/editor-session";
import { completion, modelServer } from "../support/model-server";
import { eventually } from "../support/workbench";
import {
  BASE_IMAGE,
  gradeBy,
  REPOSITORY,
  taskFiles,
  tempFolder,
  textOfFolder,
  writeFiles,
} from "../support/workspace";

const KEY = "sk-only-for-this-test";

const OUTSIDE = path.join(REPOSITORY, "test/unit/evolve/recordings/lineage.jsonl");

const REWRITE = {
  task_name: "count-words",
  instruction_md:
    "Count the words in /app/poem.txt, and write that number alone to /app/words.txt.\n",
  files: {
    "environment/Dockerfile": `FROM ${BASE_IMAGE}\nWORKDIR /app\nCOPY poem.txt .\n`,
    "environment/poem.txt": "the tide comes in\nthe tide goes out\nand leaves a shell behind\n",
    "solution/solve.sh": "#!/bin/bash\nwc -w < /app/poem.txt > /app/words.txt\n",
    "tests/test.sh": gradeBy('[ "$(cat /app/words.txt)" = 13 ]'),
  },
};

const session = editorSession(
  {
    ...taskFiles("tasks/answer", {
      "solution/solve.sh": "#!/bin/bash\npython3 -c 'print(6 * 7)' > /app/answer.txt\n",
    }),
    "envwright.toml": `[forge]\nmodel = ${JSON.stringify(`recorded:${OUTSIDE}`)}\n`,
  },
  // As on the desktop. Saving redraws a tab's buttons, and would swallow a click a second after typing.
  { settings: { "files.autoSave": "off" } },
);

async function typeAfter(text: string | RegExp, typed: string): Promise<void> {
  const { keyboard } = session.editor.page;
  await session.ui.line(text).click({ position: { x: 10, y: 8 } });
  // In a line that wraps, the first goes only to the edge.
  await keyboard.press("End");
  await keyboard.press("End");
  await keyboard.insertText(typed);
}

test("a task goes from a click on Verify to an edited and accepted proposal", async () => {
  const { ui, editor, root, read } = session;
  const server = await modelServer(
    completion({ content: "Ready." }, 5),
    completion({ content: "SUBMIT" }, 9),
    completion({ content: JSON.stringify(REWRITE) }, 900),
  );

  await ui.clickOn(ui.row("Tasks", /^answer, not verified/), "Verify");
  await ui.reach(ui.toast("answer: gold"), "answer");
  await ui.clickInToast("answer: gold", "Show Evidence");
  await eventually(() => ui.rows("Tasks")).toEqual(["answer, gold"]);
  await editor.webview().getByText("mutants").first().waitFor();
  await editor.screenshot("verified");

  await ui.startOnTask("answer", "Run Rollouts…");
  await ui.answer("Run answer", "simulated:1");
  await ui.choose("5 rollouts");
  await eventually(() => ui.rows("Tasks")).toEqual(["answer, gold · 5/5 simulated"]);

  await ui.startOnTask("answer", "Forge…");
  await ui.choose("Plan from simulated:1");
  await ui.choose("Set up a model");
  await ui.choose("An OpenAI-compatible endpoint");
  await ui.answer("The endpoint's address", server.baseUrl);
  await ui.answer("The key", KEY);
  await ui.answer("The model's name", "writer");
  await ui.answer("The most tokens", "");
  await ui.clickInToast(/: ready\./, "Review");
  expect(server.requests.at(-1)?.authorization).toBe(`Bearer ${KEY}`);
  expect(textOfFolder(root)).not.toContain(KEY);

  await editor.webview().getByText("model-written").first().waitFor();
  await typeAfter(/Count.the.words/, " Leave the poem as it is.");
  await editor.screenshot("forged");
  await ui.clickInTitle("Validate Proposal");
  await ui.clickInToast(/: ready\./, "Accept");
  const toast = await ui.toast("Accepted as").innerText();
  const target = /Accepted as (\S+)\./.exec(toast)?.[1];
  expect(read(`${target}/instruction.md`)).toContain("/app/words.txt. Leave the poem as it is.");
  await ui.row("Tasks", /^answer, gold.*1 child/).waitFor();
  await editor.screenshot("accepted");

  const out = path.join(tempFolder(), "dataset");
  await editor.runCommand("Envwright: Export Dataset…");
  await ui.question.getByText("Verify first").click();
  await ui.question.getByRole("button", { name: "OK" }).click();
  await ui.answer("The folder to write", out);
  await ui.toast("Exported 2 tasks").waitFor();
  expect(textOfFolder(out)).toContain("Leave the poem as it is.");
});

test("a rigged hook is edited in the diff, refused while stale, validated, accepted and undone", async () => {
  const { ui, editor, read } = session;
  const { keyboard } = editor.page;
  const hook = "harnesses/answer-rigged/block-tool.ts";

  await ui.startOnTask("answer", "Rig…");
  await ui.answer("Rig answer", "simulated:1");
  await ui.choose("from five rollouts");
  await ui.choose("Rules");
  await ui.clickInToast("answer-rigged: ready", "Review");
  await editor.webview().getByText("Block python3").first().waitFor();
  await editor.webview().getByText("touches 5 of 5 recorded rollouts").waitFor();
  await editor.screenshot("dry-run");
  // The dry run follows an edit that is not saved.
  await typeAfter(/const.BLOCKED/, " BLOCKED.pop();");
  await editor.webview().getByText("touches 0 of 5 recorded rollouts").waitFor();
  await keyboard.insertText(' BLOCKED.push("python3"); // seen by a person');
  await editor.webview().getByText("touches 5 of 5 recorded rollouts").waitFor();
  await editor.screenshot("rigged");

  await keyboard.press("Alt+;");
  await keyboard.press("a");
  await ui.toast("Not accepted: answer-rigged is stale").waitFor();
  await ui.row("Review", /^answer-rigged, stale/).waitFor();
  await editor.screenshot("stale");
  expect(read(hook)).toBeUndefined();

  // By now the notification may have gone.
  await ui.clickInTitle("Validate Proposal");
  await ui.clickInToast("answer-rigged: ready", "Accept");
  // Five fresh rollouts may miss the band, which can be accepted knowingly.
  const dialog = editor.page.locator(".monaco-dialog-box");
  await dialog.or(ui.toast("Accepted as harnesses")).first().waitFor();
  if (await dialog.isVisible()) await ui.clickInDialog("Accept");
  await eventually(() => read(hook)).toContain("// seen by a person");

  await ui.clickInToast("Accepted as harnesses/answer-rigged", "Undo");
  await ui.toast("Back in the queue").waitFor();
  expect(read(hook)).toBeUndefined();
  await ui.row("Review", /^answer-rigged, ready/).waitFor();
});

test("Evolve refuses a recording that a file names outside the workspace, and starts in the chosen direction", async () => {
  const { ui, read } = session;
  await ui.startOnTask("answer", "Evolve…");
  await ui.choose("named in envwright.toml");
  await ui.toast("which lies outside it").waitFor();

  await ui.startOnTask("answer", "Evolve…");
  await ui.answer("Evolve answer", "command:cat >> prompts.txt; echo nonsense");
  await ui.answer("How many generations", "1");
  await ui.choose("a rarer skill");
  await ui.choose("one step");
  await ui.answer("The most tokens", "");
  await ui.toast("The lineage ends here").waitFor();
  const directions = read("prompts.txt")?.match(/(?<=# Direction: )\w+/g);
  expect(directions?.[0]).toBe("skill");
  expect(new Set(directions).size).toBe(3);
});

test("Repair on a folder gives one proposal for its tasks, with the proof beside the diff", async () => {
  const { ui, editor, root, read } = session;
  for (const number of [7, 8]) {
    const task = taskFiles(`batch/times-${number}`, {
      "instruction.md": `Write the product of 6 and ${number} to /app/answer.txt.\n`,
      "solution/solve.sh": undefined,
      "tests/test_answer.py": `assert open("/app/answer.txt").read().strip() == "${6 * number}"\n`,
      "tests/test.sh": gradeBy("python3 /tests/test_answer.py"),
    });
    writeFiles(root, task);
  }
  await ui.row("Tasks", /^batch/).waitFor();
  await editor.page.keyboard.press("Control+Shift+E");
  const folder = editor.page
    .locator(".explorer-folders-view")
    .getByRole("treeitem", { name: "batch" });
  await ui.fromMenu(folder, "Repair");
  const page = editor.webview();
  const proof = page.getByRole("table", { name: "The runs of the proof" });
  await proof.waitFor({ timeout: 540_000 });
  expect(await proof.innerText()).toMatch(/accepted\s+refused\s+2/);
  expect(await page.getByRole("region", { name: "Tasks" }).innerText()).toContain("batch/times-8");
  expect(await page.getByRole("region", { name: "Not repaired" }).innerText()).toContain(
    "2 tasks: adopt",
  );
  await editor.screenshot("repair");
  await page.getByRole("button", { name: "Accept" }).click();
  await ui.toast("Accepted in place of 2 tasks").waitFor();
  expect(read("batch/times-8/tests/test.sh")).toContain("harden");
}, 600_000);
