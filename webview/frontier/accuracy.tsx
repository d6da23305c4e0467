import * as Plot from "@observablehq/plot";
import type { VNode } from "preact";
import type { Pair } from "../../extension/core/forge/measure/refit";
import type { Band } from "../../extension/core/workspace/settings";
import { Chart } from "../shared/charts/chart";
import { bandMark, measurementMarks, titled } from "../shared/charts/marks";
import { formatMeasured, formatPredicted, plural } from "../shared/format";
import { Button } from "../shared/ui/controls";
import { Empty, Legend, Section } from "../shared/ui/parts";
import { Table } from "../shared/ui/table";
import type { PlanProps } from "./aims";
import { call } from "./host";

const LARGEST_CHART = 340;
const AS_PREDICTED = { stroke: "var(--predicted)", strokeDasharray: "4 3", strokeWidth: 1 };

const signed = (shift: number): string => `${shift < 0 ? "−" : "+"}${Math.abs(shift).toFixed(3)}`;

function tipOf({ child, parent, action, predicted, after }: Pair): string {
  return `${child}\n${action} of ${parent}\nPredicted ${formatPredicted(predicted)}\nMeasured ${formatMeasured(after)}`;
}

function Scatter({ pairs, band }: { pairs: Pair[]; band: Band }): VNode {
  const draw = (width: number): Plot.PlotOptions => {
    const side = Math.min(width, LARGEST_CHART);
    const scale = { domain: [0, 1], ticks: 5, grid: true };
    const dots = pairs.map((pair) => {
      const { predicted, after } = pair;
      return { ...pair, x: predicted, y: after.rate, interval: after.interval, suspects: after };
    });
    return {
      width: side,
      height: side - 10,
      marginBottom: 36,
      marginLeft: 46,
      x: { ...scale, ...titled("Predicted pass rate") },
      y: { ...scale, ...titled("Measured pass rate") },
      marks: [
        bandMark(band),
        Plot.line([0, 1], { x: Plot.identity, y: Plot.identity, ...AS_PREDICTED }),
        measurementMarks(dots, tipOf, ({ proposal }) => call("openProposal", proposal)),
      ],
    };
  };
  return (
    <>
      <Chart label="Predicted against measured" draw={draw} inputs={[pairs, band]} />
      <Legend
        items={[
          { swatch: "measured", text: "A child, with 95% interval" },
          { swatch: "dashes", text: "As predicted" },
          { swatch: "band", text: "Target band" },
        ]}
        suspects={pairs.map(({ after }) => after)}
      />
    </>
  );
}

export function Accuracy({ view, plan, aims }: PlanProps): VNode {
  const { pairs = [], shifts = [] } = plan.calibration ?? {};
  const probe = (
    <Button icon="play" onClick={() => call("probeChildren", aims)}>
      Probe the children
    </Button>
  );
  return (
    <>
      {pairs.length ? (
        <Section title="Predicted against measured" aside={<div class="actions">{probe}</div>}>
          <Scatter pairs={pairs} band={view.band} />{" "}
        </Section>
      ) : (
        <Empty
          icon="graph-scatter"
          text="This policy has measured no child yet. Forge some, then probe them to see whether they land where they were aimed."
        >
          {probe}
        </Empty>
      )}
      <Section title="Shifts that this plan uses">
        <p class="muted">
          {pairs.length
            ? `Refitted from ${plural(pairs.length, "child", "children")}, starting from the Envs-FORGE paper's.`
            : "The constants of the Envs-FORGE paper."}
        </p>
        <Table label="Shifts" head={["Action", "Paper", "Used", "Children"]}>
          {shifts.map(({ action, paper, used, pairs: count }) => (
            <tr>
              <td>{action}</td>
              <td class="figure">{signed(paper)}</td>
              <td class="figure">{signed(used)}</td>
              <td class="figure">{count}</td>
            </tr>
          ))}
        </Table>
      </Section>
    </>
  );
}
