// Which tests fail in which rollouts, and whether the rate is earned.
import * as Plot from "@observablehq/plot";
import type { VNode } from "preact";
import type { RateJudgement } from "../../extension/core/verify/earned/judge";
import type { TestCell, TestRow, TestTable } from "../../extension/core/verify/earned/test-table";
import { Chart, clickable, wholeTicks } from "../shared/charts/chart";
import { titled } from "../shared/charts/marks";
import { formatPlace, plural, visible } from "../shared/format";
import { outcomeLook, type Tone } from "../shared/looks";
import { colorOf } from "../shared/ui/icon";
import { Legend, Link, Notice } from "../shared/ui/parts";
import { showFinding } from "./checks";
import { call } from "./host";

const JUDGEMENTS: Record<RateJudgement["verdict"], { tone: Tone; text: string }> = {
  earned: { tone: "good", text: "This rate is earned." },
  unproven: { tone: "muted", text: "This rate is unproven." },
  "repair-first": { tone: "warn", text: "Repair first." },
};

/** The size tells them apart too, and not the colour alone. */
const CELLS: Record<TestCell["status"], { color: string; text: string; size: number }> = {
  failed: { color: colorOf("bad"), text: "Failed", size: 16 },
  passed: { color: colorOf("good"), text: "Passed", size: 6 },
  skipped: { color: "var(--faint)", text: "Skipped", size: 6 },
  unknown: { color: "var(--faint)", text: "No result", size: 2 },
};

const ROW_HEIGHT = 20;
const WIDEST_COLUMN = 26;
const CHARACTER_WIDTH = 6.6;
const MARGIN = { right: 56, bottom: 36 };
const ROWS = { least: 12, most: 40 };

export function Judgement({ judgement }: { judgement: RateJudgement }): VNode {
  const { verdict, message, reasons } = judgement;
  const { tone, text } = JUDGEMENTS[verdict];
  return (
    <Notice tone={tone}>
      <p>
        <strong>{text}</strong> {!reasons.length && visible(message)}
      </p>
      {reasons.map(({ message: why, finding, assertion }) => (
        <p>
          {visible(why)}{" "}
          {finding ? (
            <Link onClick={() => showFinding(finding)}>Show the finding</Link>
          ) : (
            assertion && (
              <Link onClick={() => call("openFile", { ...assertion, rule: "" })}>
                {visible(formatPlace(assertion))}
              </Link>
            )
          )}
        </p>
      ))}
    </Notice>
  );
}

function nameOf({ name, part }: TestRow): string {
  return visible([part, name.split("::").at(-1)].filter(Boolean).join(": "));
}

export function FailureChart({ table: { rollouts, tests } }: { table: TestTable }): VNode {
  const failing = tests.filter(({ failures }) => failures).length;
  if (!failing && rollouts.every(({ trial }) => trial.reward === 1))
    return <p class="muted">No test failed in {plural(rollouts.length, "rollout")}.</p>;
  const rows = tests
    .slice(0, Math.min(ROWS.most, Math.max(ROWS.least, failing)))
    .map((test, index) => ({ test, y: (index + 1.5) * ROW_HEIGHT }));
  const columns = rollouts.map((rollout, index) => ({ ...rollout, x: index + 1 }));
  const cells = rows.flatMap(({ test, y }) =>
    columns.map(({ trial, x }) => ({
      test,
      trial,
      x,
      y,
      status: "unknown" as const,
      ...test.cells[x - 1],
    })),
  );
  const draw = (room: number): Plot.PlotOptions => {
    const longest = Math.max(8, ...rows.map(({ test }) => nameOf(test).length));
    const marginLeft = Math.min(0.45 * room, longest * CHARACTER_WIDTH + 12);
    const column = Math.min(WIDEST_COLUMN, (room - marginLeft - MARGIN.right) / columns.length);
    const bottom = (rows.length + 1) * ROW_HEIGHT;
    const box = (
      height: (cell: (typeof cells)[number]) => number,
      width = height,
    ): Plot.RectOptions => {
      const half = (cell: (typeof cells)[number]): number =>
        Math.min(0.45, width(cell) / column / 2);
      return {
        x1: (cell: (typeof cells)[number]) => cell.x - half(cell),
        x2: (cell: (typeof cells)[number]) => cell.x + half(cell),
        y1: (cell: (typeof cells)[number]) => cell.y - height(cell) / 2,
        y2: (cell: (typeof cells)[number]) => cell.y + height(cell) / 2,
      };
    };
    const atLeft = { frameAnchor: "left", dx: -marginLeft, fontSize: 12 } as const;
    const atRight = {
      frameAnchor: "right",
      textAnchor: "start",
      dx: 8,
      fill: "var(--muted)",
    } as const;
    const top = [{ y: ROW_HEIGHT / 2 }];
    return {
      width: marginLeft + column * columns.length + MARGIN.right,
      height: bottom + MARGIN.bottom,
      marginLeft,
      marginTop: 0,
      marginRight: MARGIN.right,
      marginBottom: MARGIN.bottom,
      x: {
        domain: [0.5, columns.length + 0.5],
        ticks: wholeTicks(columns.length, Math.max(1, (column * columns.length) / 24)),
        tickFormat: "d",
        ...titled("Rollout, newest first"),
      },
      y: { type: "identity", axis: null },
      color: { type: "identity" },
      marks: [
        Plot.text(top, { ...atLeft, y: "y", text: () => "Reward", fontWeight: 600 }),
        Plot.text(top, { ...atRight, y: "y", text: () => "Failed in" }),
        Plot.ruleY([ROW_HEIGHT], { stroke: "var(--line)" }),
        Plot.text(columns, {
          x: "x",
          y: () => ROW_HEIGHT / 2,
          text: ({ trial: { reward } }: (typeof columns)[number]) =>
            reward === null ? "–" : reward.toFixed(reward % 1 ? 1 : 0).replace(/^0\./, "."),
          render: clickable(
            columns,
            ({ trial, unstarted }) =>
              visible(
                `${trial.name}: ${outcomeLook(trial).text}${unstarted ? `\nIts tests never started: ${unstarted}` : ""}`,
              ),
            ({ trial }) => call("openTrial", { trial: trial.folder }),
          ),
        }),
        Plot.text(rows, {
          ...atLeft,
          y: "y",
          text: ({ test }: (typeof rows)[number]) => nameOf(test),
          lineWidth: (marginLeft - 8) / 12,
          textOverflow: "ellipsis-middle",
        }),
        Plot.text(rows, {
          ...atRight,
          y: "y",
          text: ({ test }: (typeof rows)[number]) => `${test.failures} of ${columns.length}`,
        }),
        Plot.rect(cells, {
          ...box(({ status }) => CELLS[status].size),
          fill: ({ status }: TestCell) => CELLS[status].color,
          rx: 2,
        }),
        Plot.rect(cells, {
          ...box(
            () => ROW_HEIGHT,
            () => column,
          ),
          fill: "transparent",
          render: clickable(
            cells,
            ({ test, trial, status, message }) =>
              visible(
                [`${nameOf(test)} in ${trial.name}: ${CELLS[status].text}`, message]
                  .filter(Boolean)
                  .join("\n"),
              ),
            ({ trial }) => call("openTrial", { trial: trial.folder }),
          ),
        }),
      ],
    };
  };
  const legend = Object.entries(CELLS)
    .filter(([status]) => cells.some((cell) => cell.status === status))
    .map(([status, { color, text }]) => ({ color, text, swatch: `cell-${status}` }));
  const hidden = tests.length - rows.length;
  return (
    <div class="block">
      <h3>Which tests fail in which rollouts</h3>
      <Chart label="Which tests fail in which rollouts" draw={draw} inputs={[rollouts, tests]} />
      <Legend items={legend} />
      {hidden > 0 && (
        <p class="muted">
          And {plural(hidden, "more test")}, which{" "}
          {failing > rows.length ? "failed no more often" : "never failed"}.
        </p>
      )}
    </div>
  );
}
