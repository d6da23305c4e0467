import { expect, test } from "vitest";
import { editorSession } from "../support/editor-session";
import { eventually } from "../support/workbench";
import { gradeBy, taskFiles, writeFiles } from "../support/workspace";

const PROBES = `let imported = "nothing";
import("node:fs").then(() => (imported = "fs"));
export function filterAction(action) {
  if (action.command === "spin") for (;;);
  if (action.command === "hoard") for (const all = []; ; ) all.push(new Uint8Array(1e7));
  if (action.command !== "look") return action;
  const climbed = Math.random.constructor("return typeof process")();
  return { block: ["saw", typeof process, typeof require, typeof fetch, climbed, imported].join(" ") };
}
`;

const session = editorSession({
  ...taskFiles("tasks/answer"),
  "harnesses/probe/harness.json": JSON.stringify({
    version: 1,
    task: "../../tasks/answer",
    layers: [{ contract: "hooks.js" }],
  }),
  "harnesses/probe/hooks.js": PROBES,
  "steps.json": JSON.stringify(["echo first > note", "echo second > note"]),
});

async function terminalShows(text: string | RegExp): Promise<void> {
  await eventually(() => session.ui.terminalText()).toMatch(text);
}

/** The editor drops a click on a lens that it is just drawing anew, as it does after opening a file. */
async function playFromLens(): Promise<void> {
  const { page } = session.editor;
  await eventually(async () => {
    await page.locator(".codelens-decoration").getByText("Play it").click();
    await page.locator(".xterm-screen").waitFor({ timeout: 20_000 });
    return true;
  }).toBe(true);
}

async function closeTerminal(): Promise<void> {
  await session.editor.runCommand("Terminal: Kill All Terminals");
  await session.editor.page.locator(".xterm-screen").waitFor({ state: "detached" });
}

test("in the packaged extension a hook gets nothing of the host, and one that never ends is stopped", async () => {
  const { ui, editor } = session;
  await ui.openFile("harnesses/probe/hooks.js");
  for (const [command, fault] of [
    ["spin", /^harnesses\/probe\/hooks\.js:4: .* was stopped/m],
    ["hoard", /^harnesses\/probe\/hooks\.js.*memory/m],
  ] as const) {
    await playFromLens();
    await terminalShows("Write the product");
    await ui.typeInTerminal("look");
    await terminalShows("saw undefined undefined undefined undefined nothing");
    await ui.typeInTerminal(command);
    await terminalShows(fault);
    await editor.screenshot("play");
    await closeTerminal();
  }
});

test("Ctrl-C in Play stops the command, drops what was typed ahead, and only then prompts", async () => {
  const { ui, editor } = session;
  await ui.openFile("harnesses/probe/hooks.js");
  await playFromLens();
  await terminalShows("[1/");
  await ui.typeInTerminal("mkdir own; cd own");
  await terminalShows("[2/");
  await ui.typeInTerminal("sleep 1000; touch late");
  await ui.typeInTerminal("touch ahead");
  await editor.page.keyboard.press("Control+C");
  await terminalShows(/\^C[^$]+\[The command was interrupted\.\]\s+Exit code 130\.\s+\[3\//);
  await ui.typeInTerminal(
    "echo left: $PWD $(ls) $(grep -lax '100[0]' -z /proc/[0-9]*/cmdline) end",
  );
  await terminalShows(/^left: \/app\/own end/m);
  await closeTerminal();
});

test("what is typed in a task's shell is tested, and becomes its oracle", async () => {
  const { ui, editor, read } = session;
  await ui.fromMenu(ui.row("Tasks", /^answer/), "Open a Shell at the Start");
  await ui.reach(editor.page.locator(".xterm-screen"), "answer");
  await terminalShows("/app#");
  await ui.typeInTerminal("expr 40 + 2 | tee answer.txt");
  await terminalShows(/^42/m);
  await editor.runCommand("Envwright: Run the Tests Now");
  await terminalShows("Reward 1.");
  await editor.runCommand("Envwright: Keep These Commands as a Probe");
  await ui.choose("It must pass");
  await ui.toast("Kept the probe").waitFor();
  await editor.runCommand("Envwright: Save These Commands as the Oracle");
  await ui.line("expr").click();
  await editor.screenshot("shell");
  expect(read("tasks/answer/solution/solve.sh")).toContain("6 * 7");
  await ui.clickInTitle("Keep as the Oracle");
  await eventually(() => read("tasks/answer/solution/solve.sh")).toContain(
    "expr 40 + 2 | tee answer.txt",
  );
  await closeTerminal();
});

test("a shell opens after a step of a rollout", async () => {
  const { ui, editor } = session;
  await ui.startOnTask("answer", "Run Rollouts…");
  await ui.answer("Run answer", "replay:steps.json");
  await ui.choose("1 rollout");
  await ui.toast("pass rate").waitFor();
  await ui.fromMenu(await ui.rowInSight("Runs", /^Rollout 1, failed/), "Open a Shell at a Step…");
  await ui.choose("echo first");
  await terminalShows("/app#");
  await ui.typeInTerminal("cat note");
  await terminalShows(/^first/m);
  await editor.screenshot("shell-at-step");
  await closeTerminal();
});

test("that rollout is graded again by the tests as they are now", async () => {
  const { ui, editor, root } = session;
  writeFiles(root, { "tasks/answer/tests/test.sh": gradeBy("grep -q second /app/note") });
  await editor.runCommand("Envwright: Open Trajectory");
  await ui.choose("answer #1");
  await editor.webview().getByText("Reward 0").waitFor();
  await editor.runCommand("Envwright: Grade Again");
  await ui.clickInToast("reward 1 now, 0 before", "Open the Replay");
  await editor.webview().getByText("Reward 1").waitFor();
  await editor.page.locator(".tab.active").getByText("answer #1 (replay)").waitFor();
  await ui.row("Runs", /^answer, replay:answer__\w+ /).waitFor();
});
