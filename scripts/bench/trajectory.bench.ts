// In the real editor, from the click on a trajectory file.
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { type Editor, openEditor } from "../../test/support/editor";
import type { Measurement } from "./measure";

const STEPS = 10_000;
const REPEATS = 5;
const FRAMES = 240;

/** About 1 kB a step, with colours, failures and token counts. */
function trajectory(): string {
  const steps = Array.from({ length: STEPS }, (_, index) => {
    const lines = Array.from(
      { length: 12 },
      (_, line) => `\x1b[32msrc/part-${index}.py\x1b[0m:${line}: def handle_request(self):`,
    );
    return {
      step_id: index + 1,
      timestamp: new Date(Date.UTC(2026, 0, 1) + index * 2000 + (index % 7) * 200).toISOString(),
      source: "agent",
      message: `Look at part ${index}.`,
      tool_calls: [
        {
          tool_call_id: "call",
          function_name: "bash",
          arguments: { command: `grep -rn handle src/part-${index}.py` },
        },
      ],
      observation: {
        results: [
          {
            source_call_id: "call",
            content: `${lines.join("\n")}\nExit code: ${index % 97 ? 0 : 1}`,
          },
        ],
      },
      metrics: { prompt_tokens: 1000 + index, completion_tokens: 40 },
    };
  });
  return JSON.stringify({
    schema_version: "ATIF-v1.7",
    agent: { name: "benchmark", version: "1" },
    steps,
  });
}

/** Runs in each frame from its start. A waiting test looks too seldom to be the clock. */
const NOTE_SHOWING = `const looking = setInterval(() => {
  if (!document.querySelector("[role=group][aria-label=Output]")) return;
  clearInterval(looking);
  requestAnimationFrame(() => setTimeout(() => (window.shownAt = Date.now())));
}, 10)`;
const NOTE_CLICKS = `addEventListener("mousedown", () => (window.clickedAt = Date.now()), true)`;

/** The seconds until the timeline, the list and the first step's output all show. */
async function open(editor: Editor, name: string): Promise<number> {
  const row = editor.page.locator(".explorer-folders-view").getByRole("treeitem", { name });
  await row.click();
  const body = editor.webview().locator("body");
  await body.getByRole("group", { name: "Output" }).waitFor();
  await body.getByRole("button", { name: /^Steps 1–/ }).waitFor();
  await editor.page.waitForTimeout(200);
  const shownAt = await body.evaluate<number, undefined>("shownAt");
  return (shownAt - (await editor.page.evaluate<number>("clickedAt"))) / 1000;
}

/** Runs in the page. Gives the milliseconds of each frame while the list scrolls fast. */
const SCROLL = `(async () => {
  const list = document.querySelector("[role=listbox]");
  const times = [];
  for (let last = await new Promise(requestAnimationFrame); times.length < ${FRAMES}; ) {
    list.scrollTop += 130;
    const now = await new Promise(requestAnimationFrame);
    times.push(now - last);
    last = now;
  }
  return times;
})()`;

export async function run(): Promise<Measurement[]> {
  const workspace = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "envwright-bench-")));
  const names = Array.from({ length: REPEATS }, (_, index) => `${index}.trajectory.json`);
  const text = trajectory();
  for (const name of names) fs.writeFileSync(path.join(workspace, name), text);
  // A task starts the extension, as in any workspace that has rollouts.
  fs.mkdirSync(path.join(workspace, "task"));
  fs.writeFileSync(path.join(workspace, "task/task.toml"), "");
  const editor = await openEditor({ workspace });
  try {
    await editor.page.locator(".statusbar").getByText("Envwright").waitFor();
    await editor.page.addInitScript(NOTE_SHOWING);
    await editor.page.evaluate(NOTE_CLICKS);
    const opens: number[] = [];
    const slowFrames: number[] = [];
    for (const name of names) {
      opens.push(await open(editor, name));
      const frames = await editor.webview().locator("body").evaluate<number[], undefined>(SCROLL);
      slowFrames.push(frames.sort((a, b) => a - b)[Math.floor(0.95 * FRAMES)] ?? NaN);
      await editor.runCommand("View: Close All Editors");
    }
    return [
      { name: "Show a trajectory of 10,000 steps", samples: opens, unit: "s", target: 1 },
      { name: "The first page of a window", samples: opens.slice(0, 1), unit: "s" },
      {
        name: "A frame while scrolling, 95th percentile",
        samples: slowFrames,
        unit: "ms",
        target: 34,
      },
    ];
  } finally {
    await editor.close();
    fs.rmSync(workspace, { recursive: true, force: true });
  }
}
