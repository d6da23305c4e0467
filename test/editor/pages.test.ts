import fs from "node:fs";
import path from "node:path";
import { parse } from "csv-parse/sync";
import { expect, onTestFinished, test } from "vitest";
import { runCli, startCli } from "../support/cli";
import { editorSession } from "../support/editor-session";
import { lineageFiles } from "../support/lineage";
import { eventually } from "../support/workbench";
import { gradeBy, taskFiles, writeFiles } from "../support/workspace";

const MARKUP = `<script>document.title="ran"</script><img src=x onerror="document.title='ran'">`;
const FORMULA = "=1+1";

/** A command model. It solves the task once in two, and waits while there is a file named "gate". */
const AGENT = `cd "$(dirname "$0")"
prompt=$(cat)
case "$prompt" in
  *turn-2*) echo SUBMIT ;;
  *turn-1*) while [ -e gate ]; do sleep 0.1; done
    if rm won 2>/dev/null; then n=41; else touch won; n=42; fi
    printf '\`\`\`bash\\necho %s > answer.txt; echo turn-2\\n\`\`\`\\n' $n ;;
  *) printf '\`\`\`bash\\necho turn-1\\n\`\`\`\\n' ;;
esac
`;
const POLICY = ["--policy", "command:sh agent.sh", "--jobs", "1"];

function foreignTrajectory(outputs: string[]): string {
  const steps = outputs.map((content, index) => ({
    step_id: index + 1,
    source: "agent",
    message: MARKUP,
    tool_calls: [
      {
        tool_call_id: "c",
        function_name: "bash",
        arguments: { command: `cat part-${index + 1} \u202e` },
      },
    ],
    observation: { results: [{ source_call_id: "c", content }] },
  }));
  return JSON.stringify({
    schema_version: "ATIF-v1.6",
    agent: { name: MARKUP, version: "1" },
    steps,
  });
}

async function envwright(root: string, ...args: string[]) {
  const result = await runCli(root, [...args, "--json"]);
  expect(result.status, result.stderr).toBe(0);
  return result.json();
}

const session = editorSession(
  {
    ...lineageFiles({ answer: null, harder: "answer", hardest: "harder" }),
    ...taskFiles(FORMULA),
    ...taskFiles("tasks/lax", {
      "instruction.md": `Write the product of 6 and 7 to /app/answer.txt. ${MARKUP}\n`,
      "tests/test.sh": gradeBy("[ -e /app/answer.txt ]"),
    }),
    "harnesses/masked/harness.json": JSON.stringify({
      version: 1,
      task: "../../tasks/lax",
      layers: [{ contract: "hooks.js" }],
    }),
    "harnesses/masked/hooks.js": `export const filterObservation = (text) => text.replace("hunter2", "*****");\n`,
    "agent.sh": AGENT,
    "steps.json": JSON.stringify(["printf 'hunter%s' 2"]),
    "odd.trajectory.json": foreignTrajectory([
      `${MARKUP}\n\x1b[31mred\x1b[0m \x1b]0;title\x07 \x1b]8;;command:envwright.clean\x1b\\link\x1b]8;;\x1b\\ ${FORMULA}`,
    ]),
    "long.trajectory.json": foreignTrajectory(
      Array.from({ length: 10_000 }, (_, index) => (index === 7776 ? "needle" : "hay")),
    ),
    "broken.trajectory.json": '{"steps": [',
  },
  { prepare: (root) => envwright(root, "run", "tasks/answer", ...POLICY, "-n", "2") },
);

const page = () => session.editor.webview();
const button = (name: string | RegExp) => page().getByRole("button", { name, exact: true });
const shows = (text: string | RegExp) => page().getByText(text).first().waitFor();
const textOf = (role: "group" | "option" | "table", name: string | RegExp) =>
  page().getByRole(role, { name }).first().innerText();

async function openTask(name: string): Promise<void> {
  await session.editor.runCommand("Envwright: Open Task Page");
  await session.ui.answer("Open a Task's Page", name);
  await page().getByRole("heading", { name, exact: true }).waitFor();
}

async function expectInert(): Promise<void> {
  expect(await page().locator("body :is(script, img, a)").count()).toBe(0);
  expect(
    await page()
      .locator("body")
      .evaluate(() => document.title),
  ).not.toBe("ran");
}

test("an ATIF file opens as a page, in which markup, escapes and formulas stay text", async () => {
  await session.ui.openFile("odd.trajectory.json");
  const output = await textOf("group", "Output");
  expect(output).toContain(MARKUP);
  expect(output).toContain(FORMULA);
  expect(output).not.toMatch(/[^\P{Cc}\n]/u);
  const colorOf = (text: string) =>
    page()
      .getByRole("group", { name: "Output" })
      .getByText(text)
      .evaluate((span) => getComputedStyle(span).color);
  expect(await colorOf("red")).not.toBe(await colorOf(MARKUP));
  await shows("cat part-1 <U+202E>");
  await expectInert();
});

test("a file that cannot be read gives the cause, and shows once it is mended", async () => {
  await session.ui.openFile("broken.trajectory.json");
  expect(await page().getByRole("alert").innerText()).toMatch(/broken\.trajectory\.json.*JSON/);
  writeFiles(session.root, { "broken.trajectory.json": foreignTrajectory(["mended"]) });
  expect(await textOf("group", "Output")).toBe("mended");
  writeFiles(session.root, { "broken.trajectory.json": '{"waypoints": []}' });
  await button("Open the file as text").click();
  await session.ui.line("waypoints").waitFor();
});

test("of 10,000 steps few are drawn, and keys and search reach them all", async () => {
  await session.ui.openFile("long.trajectory.json");
  await page().getByRole("listbox", { name: "Steps" }).press("End");
  await page().getByRole("tab", { name: "Step 10000" }).waitFor();
  expect(await page().getByRole("option").count()).toBeLessThan(100);
  await page().getByRole("textbox", { name: "Search the steps" }).fill("NEEDLE");
  await page().getByRole("tab", { name: "Step 7777" }).waitFor();
  expect(await page().locator("mark").innerText()).toBe("needle");
});

test("a task's rollouts are lanes that open, and a win lines up with a loss", async () => {
  await openTask("answer");
  await shows("0.50 (1/2, 0.09–0.91)");
  await button(/^Step 3 .*echo 41/s).click();
  await page().getByRole("tab", { name: "Step 3" }).waitFor();
  await shows("Reward 0");
  await page()
    .getByRole("button", { name: /^answer #/ })
    .click();
  await button("Compare").click();
  await shows("First divergence: after 1 common turn");
  await eventually(() => textOf("group", "The selected steps")).toMatch(/echo 42.*echo 41/s);
});

test("the frontier solves again on a change, outlives a reload, and exports formulas as text", async () => {
  const { editor, ui, read } = session;
  await editor.runCommand("Envwright: Open Frontier");
  const planned = () => textOf("option", /^answer/);
  await eventually(planned).toMatch(/0\.50 \(1\/2\).*diversify/s);
  await page().getByRole("textbox", { name: "Target rate" }).fill("0.2");
  await eventually(planned).toMatch(/~0\.25 increase-depth/);
  await button("Pin reduce-depth").click();
  await eventually(planned).toMatch(/~0\.75 reduce-depth/);

  await editor.runCommand("Developer: Reload Window");
  await editor.page.waitForEvent("load");
  await eventually(planned).toMatch(/~0\.75 reduce-depth/);

  const chooseMethod = async (name: string) => {
    await page().getByRole("combobox", { name: "Method" }).click();
    await page().getByRole("option", { name, exact: true }).click();
  };
  await chooseMethod("Components");
  await eventually(planned).toMatch(/~0\.29 increase, 4 parts/);
  await button("Ban solution").click();
  await eventually(planned).toMatch(/~0\.33 increase, 3 parts/);
  await page().getByRole("textbox", { name: "Target rate" }).fill("0.4");
  await eventually(planned).toMatch(/diversify, 1 part/);
  await button("Pin solution").click();
  await eventually(planned).toMatch(/diversify, 2 parts/);
  await chooseMethod("Actions");

  await button("Export these rows as CSV").click();
  await ui.question.getByRole("button", { name: "OK" }).click();
  await ui.toast("Wrote 5 rows").waitFor();
  const rows: Record<string, string>[] = parse(read("frontier.csv") ?? "", { columns: true });
  expect(rows[0]).toMatchObject({ task: "tasks/answer", passRate: "0.5", count: "2" });
  expect(rows.map(({ task }) => task)).toContain(`'${FORMULA}`);
});

test("the frontier's fields read a number as it was meant, or keep the old one and say why", async () => {
  await session.editor.runCommand("Envwright: Open Frontier");
  // Key by key, since the start of each entry is a number of its own.
  const enter = async (name: string, text: string) => {
    const field = page().getByRole("textbox", { name });
    await field.selectText();
    await field.pressSequentially(text);
    await field.blur();
    return () => field.inputValue();
  };
  await eventually(await enter("Target rate", "0,7")).toBe("0.7");
  await eventually(() => textOf("option", /^answer/)).toMatch(/~0\.66 reduce-breadth/);
  await eventually(await enter("Token budget", "100,000")).toBe("100,000");
  await eventually(await enter("Token budget", "50k")).toBe("50,000");
  await eventually(await enter("Token budget", "60x")).toBe("50,000");
  await shows('"60x" is not used, so it stays 50,000.');
  await button("Forge 1 task").waitFor();
});

test("the frontier's buttons name the plan, and ask before they run a stored command", async () => {
  const { editor, ui } = session;
  await editor.runCommand("Envwright: Open Frontier");
  await page().getByRole("button", { name: "Forge 1 task" }).click();
  await ui.question.getByText("Forge the plan").waitFor();
  await editor.page.keyboard.press("Escape");
  await page()
    .getByText(/^Probe \d+ tasks/)
    .click();
  await ui.choose("shown on the page");
  await editor.page.locator(".monaco-dialog-box").getByText("sh agent.sh").waitFor();
  await ui.clickInDialog("Cancel");
  await shows("1 choice is unsure");
  await button("Probe just this one (4 rollouts)").click();
  await editor.page.locator(".monaco-dialog-box").getByText("sh agent.sh").waitFor();
  await ui.clickInDialog("Cancel");
});

test("a running rollout shows step by step", async () => {
  const { root, ui, editor } = session;
  writeFiles(root, { gate: "" });
  const { child, finished } = startCli(root, ["run", "tasks/harder", ...POLICY, "-n", "1"]);
  onTestFinished(() => void child.kill());
  await eventually(() =>
    fs.readdirSync(path.join(root, ".envwright/jobs"), { recursive: true }).join("\n"),
  ).toMatch(/harder__\w+\/agent\/trajectory.json/);
  await editor.runCommand("Envwright: Open Trajectory");
  await ui.choose("harder #1");
  await shows("Running");
  expect(await textOf("group", "Output")).toBe("turn-1");
  fs.rmSync(path.join(root, "gate"));
  await shows("Reward 1");
  expect(await page().getByRole("option").count()).toBe(4);
  await finished;
});

test("a harnessed step shows raw beside shown, and the layer that fired", async () => {
  const { root, ui, editor } = session;
  await envwright(
    root,
    "run",
    "tasks/lax",
    "--harness",
    "harnesses/masked",
    "--policy",
    "replay:steps.json",
    "-n",
    "1",
  );
  await editor.runCommand("Envwright: Open Trajectory");
  await ui.choose("lax #1");
  await button("fired at 1 step").click();
  expect(await textOf("group", /^Raw/)).toBe("hunter2");
  expect(await textOf("group", /^Shown/)).toBe("*****");
  await button("Contract hooks.js").click();
  await ui.line("filterObservation").waitFor();
});

test("a task's page verifies it, takes a waiver, and calls the result stale after an edit", async () => {
  const { root, ui } = session;
  await openTask("lax");
  await shows(MARKUP);
  await expectInert();
  await button("Verify").click();
  const mutants = page().getByRole("group", { name: "Check mutants" });
  await mutants
    .getByText(/The tests still pass when .* is empty/)
    .first()
    .waitFor({ timeout: 240_000 });
  await mutants.getByRole("button", { name: "Waive…" }).first().click();
  await ui.answer("Waive", "Only a test");
  await shows(/Waived by .*Only a test/);
  writeFiles(root, { "tasks/lax/instruction.md": "Write 42 to /app/answer.txt.\n" });
  await shows("It has changed since it was verified.");
});

test("the lineage marks where training stands, and leads to a waiting child's review", async () => {
  const { root, editor, ui } = session;
  await editor.runCommand("Envwright: Open Lineage");
  await button(/^hardest/).waitFor();
  await envwright(root, "schedule", "tasks/answer", "--report", "8/8");
  await button(/^harder.*Training is here/).click();
  await button("instruction.md").waitFor();

  await envwright(root, "forge", "tasks/answer", "--manual");
  await button(/Proposal, draft/).click();
  await button("Review it").click();
  await shows("Validate it before you decide.");
  expect(await button("Accept").isDisabled()).toBe(true);
  await button("Reject").click();
  await ui.answer("Why?", MARKUP);
  await shows(`rejected: ${MARKUP}`);
  await expectInert();
  await button("Undo").click();
  await shows("undid the decision");
});

test("co-evolution charts its rounds as they end", async () => {
  const { root, editor } = session;
  await editor.runCommand("Envwright: Open Co-evolution");
  await shows("No co-evolution has run here.");
  await envwright(
    root,
    "coevolve",
    "tasks/answer",
    "--held-out",
    "tasks/lax",
    "--policy",
    "oracle",
    "--rounds",
    "1",
    "-n",
    "1",
    "--max-rollouts",
    "5",
  );
  await button(/^Before the first round.*Pass rate 1\.00 \(1\/1/s)
    .first()
    .waitFor();
});
