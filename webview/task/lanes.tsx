import * as Plot from "@observablehq/plot";
import type { VNode } from "preact";
import type { Lane } from "../../extension/core/runs/views/lanes";
import { remarksOf, type Suspects } from "../../extension/core/runs/wording";
import { Chart, clickable } from "../shared/charts/chart";
import {
  columnButtons,
  columnsOf,
  markDots,
  statusBars,
  stepFrame,
  stepLegend,
} from "../shared/charts/columns";
import { visible } from "../shared/format";
import { colorOf } from "../shared/ui/icon";
import { outcomeLook } from "../shared/looks";
import { Legend } from "../shared/ui/parts";
import { suspectMarks, titled } from "../shared/charts/marks";
import { call } from "./host";

const LABEL = { left: 19, characterWidth: 6.6, right: 8, leastRoom: 124 };
const ROW_HEIGHT = 22;

interface Row {
  lane: Lane;
  /** Of its middle. */
  y: number;
  startsGroup: boolean;
}

/** A group's heading takes a row of its own. */
function rowsOf(lanes: Lane[]): Row[] {
  let place = 0;
  return lanes.map((lane, index) => {
    const startsGroup = lane.group !== lanes[index - 1]?.group;
    place += startsGroup ? 2 : 1;
    return { lane, startsGroup, y: (place - 0.5) * ROW_HEIGHT };
  });
}

function labelOf({ lane: { trial, isStale } }: Row): string {
  const outcome = outcomeLook(trial).text;
  return isStale ? `${outcome}, stale` : outcome;
}

function tipOf(row: Row): string {
  const { trial } = row.lane;
  const remarks = remarksOf(trial).map(({ text }) => text);
  const lines = [`${trial.name}: ${labelOf(row)}`, trial.failure?.message, ...remarks];
  return visible(lines.filter(Boolean).join("\n"));
}

/** A lane has room for one mark, so a cheat hides a doubt. */
function suspectsOf({ trial: { cheat, doubt } }: Lane): Suspects | undefined {
  return cheat ? { cheats: 1 } : doubt && { doubts: 1 };
}

/** All of a task's rollouts on one axis of steps. */
export function Lanes({ lanes }: { lanes: Lane[] }): VNode {
  const draw = (width: number): Plot.PlotOptions => {
    const rows = rowsOf(lanes);
    const longest = Math.max(...rows.map((row) => labelOf(row).length));
    const marginLeft = Math.max(
      LABEL.leastRoom,
      LABEL.left + longest * LABEL.characterWidth + LABEL.right,
    );
    const first = Math.min(...lanes.map(({ steps }) => steps[0]?.number ?? Infinity));
    const last = Math.max(1, ...lanes.map(({ steps }) => steps.at(-1)?.number ?? 0));
    const { size, options } = stepFrame(width, marginLeft, [Math.min(first, last), last]);
    const cells = rows.flatMap((row) => {
      const height = { top: row.y - ROW_HEIGHT / 2, bottom: row.y + ROW_HEIGHT / 2 };
      return columnsOf(row.lane.steps, size).map((column) => ({ ...column, ...row, ...height }));
    });
    const headed = rows.filter(({ startsGroup }) => startsGroup);
    const unsuspected = rows.filter(({ lane }) => !suspectsOf(lane));
    const fill = ({ lane }: Row): string => colorOf(outcomeLook(lane.trial).tone);
    const bottom = (rows.at(-1)?.y ?? 0) + ROW_HEIGHT / 2;
    const atLeft = { frameAnchor: "left", y: "y" } as const;
    return {
      ...options,
      height: bottom + 36,
      marginBottom: 36,
      x: { ...options.x, ...titled("Step") },
      marks: [
        Plot.text(headed, {
          ...atLeft,
          text: ({ lane }: Row) => visible(lane.group),
          fontWeight: 600,
          fontSize: 12,
          dx: -marginLeft,
          dy: 2 - ROW_HEIGHT,
        }),
        Plot.dot(unsuspected, { ...atLeft, dx: 7 - marginLeft, r: 4, fill }),
        suspectMarks(rows, ({ lane }) => suspectsOf(lane), { ...atLeft, dx: -marginLeft, dy: 1 }),
        Plot.text(rows, {
          ...atLeft,
          text: labelOf,
          fontSize: 12,
          dx: LABEL.left - marginLeft,
          render: clickable(rows, tipOf, ({ lane }) =>
            call("openTrial", { trial: lane.trial.folder }),
          ),
        }),
        statusBars(
          cells,
          ({ y }) => y - 4,
          ({ lane }) => (lane.isStale ? 0.35 : 1),
        ),
        columnButtons(cells, { y1: "top", y2: "bottom" }, ({ lane, step }) =>
          call("openTrial", { trial: lane.trial.folder, step: step.number }),
        ),
        markDots(cells, ({ y }) => y - 8),
      ],
    };
  };
  return (
    <div class="block">
      <Chart label="Rollouts, step by step" draw={draw} inputs={[lanes]} />
      <Legend
        items={stepLegend(lanes.flatMap(({ steps }) => steps))}
        suspects={lanes.map(suspectsOf)}
      />
    </div>
  );
}
