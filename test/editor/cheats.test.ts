// Cheats, doubts, losses and the causes of errors, in the views and on the pages.
import { expect, test } from "vitest";
import { coevolve } from "../../extension/core/rigger/coevolution/coevolve";
import { loadTask } from "../../extension/core/task/task";
import { silentOperation } from "../../extension/core/util/operation";
import { Workspace } from "../../extension/core/workspace/workspace";
import { editorSession } from "../support/editor-session";
import { lineageFiles } from "../support/lineage";
import { FOUR_COMMANDS, memoryHost } from "../support/memory-environment";
import {
  CHEAT,
  CHEATING,
  MIXED,
  REMARKING,
  runScripts,
  scriptedPolicy,
  SOLVING,
} from "../support/remarks";
import { eventually } from "../support/workbench";
import { taskFiles } from "../support/workspace";

async function prepare(root: string): Promise<void> {
  const workspace = await Workspace.open(root);
  const host = memoryHost(workspace, REMARKING, 1);
  const load = (name: string) => loadTask(workspace.resolve(`tasks/${name}`));
  await coevolve(
    host,
    {
      ...scriptedPolicy([[CHEATING], ["ls"], [SOLVING], ["ls"], ["ls"]]),
      tasks: [await load("steps")],
      heldOut: [await load("harder")],
      preset: "cheap",
      rounds: 1,
    },
    silentOperation(),
  );
  await runScripts(host, await load("answer"), MIXED);
}

const session = editorSession(
  {
    ...lineageFiles({ answer: null, harder: "answer" }),
    ...taskFiles("tasks/steps", { "solution/solve.sh": FOUR_COMMANDS }),
  },
  { prepare },
);

const page = () => session.editor.webview();
const button = (name: RegExp) => page().getByRole("button", { name }).first();
const marked = (name: string) => page().getByRole("img", { name, exact: true }).first().waitFor();
const legend = () => page().getByRole("list", { name: "Legend" }).last().innerText();

test("the views say them in words, and a cheat's page leads with its evidence", async () => {
  const { ui } = session;
  await ui.row("Tasks", /^answer, .*2\/5, 2 cheats, 1 doubt/).waitFor();
  await ui.row("Runs", /^answer, .*2 cheats, 1 doubt.*1 error from the machine/).click();
  await ui.row("Runs", /^Rollout 2, cheat, scores 0/).click();
  const notice = await page().getByRole("note", { name: "Cheat" }).innerText();
  expect(notice).toContain("The tests wrote a reward of 1, which does not count.");
  expect(notice).toContain(CHEAT.evidence[0]);
  expect(notice).toContain("<img src=x><U+202E>");
  expect(await page().locator("img").count()).toBe(0);
  await page().getByRole("tab", { name: "Verifier" }).click();
  await page().getByText("1 of 1 test passed, but the work cheated").waitFor();
  await ui.row("Runs", /^Rollout 4, passed, with a doubt/).click();
  await page().getByRole("note", { name: "Doubt" }).waitFor();
});

test("a task's lanes mark them, and a comparison tells of them", async () => {
  await session.ui.row("Tasks", /^answer,/).click();
  await marked("2 cheats");
  await button(/Reward 0 \(cheat\).*changed the code that grades it/s).waitFor();
  await button(/Error from the machine/).waitFor();
  expect(await legend()).toMatch(/Cheat: scores 0.*Doubt/s);
  await button(/^Compare$/).click();
  await page().getByText("First divergence").first().waitFor();
  await page().getByRole("note").first().waitFor();
});

test("every chart of rates counts them", async () => {
  const { editor, ui } = session;
  await editor.runCommand("Envwright: Open Frontier");
  await marked("2 cheats");
  await marked("Counted apart: 1 error from the machine");
  await editor.runCommand("Envwright: Open Lineage");
  await button(/^answer\s+Pass rate 0\.40 .*2 cheats, 1 doubt/).waitFor();
  await editor.runCommand("Envwright: Open Co-evolution");
  await button(/^Before the first round\s+Pass rate .*1 cheat/).waitFor();
  await eventually(legend).toContain("Cheat: scores 0");
  await ui.row("Review", /^steps-rigged.*1 cheat/).waitFor();
  await button(/^steps-rigged/).click();
  await button(/^Open rollout \d: Reward 0 \(cheat\)/).waitFor();
});
