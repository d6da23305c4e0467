import * as Plot from "@observablehq/plot";
import type { VNode } from "preact";
import { formatStrengths } from "../../extension/core/forge/components/wording";
import type { Estimate, Pair } from "../../extension/core/forge/measure/refit";
import type { Band } from "../../extension/core/workspace/settings";
import { Chart } from "../shared/charts/chart";
import { bandMark, measurementMarks, titled } from "../shared/charts/marks";
import { formatMeasured, formatPredicted } from "../shared/format";
import { Button } from "../shared/ui/controls";
import { Empty, Legend, Section } from "../shared/ui/parts";
import { Table } from "../shared/ui/table";
import type { PlanProps } from "./aims";
import { call } from "./host";

const LARGEST_CHART = 340;
const AS_PREDICTED = { stroke: "var(--predicted)", strokeDasharray: "4 3", strokeWidth: 1 };

const signed = (shift: number): string => `${shift < 0 ? "−" : "+"}${Math.abs(shift).toFixed(3)}`;

function tipOf({ child, parent, action, components, predicted, after }: Pair): string {
  return `${child}\n${components ? formatStrengths(components) : action} of ${parent}\nPredicted ${formatPredicted(predicted)}\nMeasured ${formatMeasured(after)}`;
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

interface FitProps {
  /** "Shifts" or "Effects", and what each is of. */
  title: string;
  of: string;
  rows: [name: string, Estimate][];
}

function Fit({ title, of, rows }: FitProps): VNode {
  const isRefitted = rows.some(([, { used, paper }]) => used !== paper);
  const isProbed = rows.some(([, { pairs }]) => pairs > 0);
  return (
    <Section title={`${title} that this plan uses`}>
      <p class="muted">
        {isRefitted
          ? "The fitted ones: the children disagree with the constants of the Envs-FORGE paper."
          : `The constants of the Envs-FORGE paper${isProbed ? ", until the children disagree with them" : ""}.`}
      </p>
      <Table label={title} head={[of, "Paper", "Fitted, 95%", "Children"]}>
        {rows.map(([name, { paper, fitted, interval, pairs }]) => (
          <tr>
            <td>{name}</td>
            <td class="figure">{signed(paper)}</td>
            <td class="figure">
              {pairs > 0 && `${signed(fitted)} ± ${(interval[1] - fitted).toFixed(2)}`}
            </td>
            <td class="figure">{pairs}</td>
          </tr>
        ))}
      </Table>
    </Section>
  );
}

export function Accuracy({ view, plan, aims }: PlanProps): VNode {
  const { pairs = [], shifts = [], effects = [] } = plan.calibration ?? {};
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
      {aims.method === "components" ? (
        <Fit title="Effects" of="Part" rows={effects.map((each) => [each.component, each])} />
      ) : (
        <Fit title="Shifts" of="Action" rows={shifts.map((each) => [each.action, each])} />
      )}
    </>
  );
}
