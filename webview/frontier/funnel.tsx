import type { VNode } from "preact";
import type { Funnel } from "../../extension/core/propose/funnel";
import { formatTokens } from "../../extension/core/runs/wording";
import { Empty, Facts, Section } from "../shared/ui/parts";
import { Bar, Table } from "../shared/ui/table";

interface BarsProps {
  label: string;
  unit: string;
  bars: { name: string; count: number; title?: string }[];
  whole: number;
}

function Bars({ label, unit, bars, whole }: BarsProps): VNode {
  return (
    <Table label={label} head={[label, [unit, 2]]}>
      {bars.map(({ name, count, title }) => (
        <tr key={name} title={title}>
          <td>{name}</td>
          <Bar share={count / whole} isLit>
            {count}
          </Bar>
        </tr>
      ))}
    </Table>
  );
}

export function ForgeFunnel({ funnel }: { funnel?: Funnel }): VNode {
  if (!funnel) {
    return (
      <Empty
        icon="flame"
        text="Forge some tasks, and this shows how many children came out ready, why the others failed, and what each cost."
      />
    );
  }
  const { attempted, ready, gold, readyAtOnce, calls, repairs, failed, causes, isEstimate } =
    funnel;
  const tokens = (count: number | null): string | false =>
    count !== null && `${isEstimate ? "about " : ""}${formatTokens(count)}`;
  const stages = [
    { name: "Attempted", count: attempted },
    { name: "Ready or accepted", count: ready },
    { name: "of which gold", count: gold },
    { name: "of which needed no repair", count: readyAtOnce },
    { name: "Failed", count: failed },
  ];
  return (
    <Section title="All that Forge has written here">
      <Bars label="Stage" unit="Children" bars={stages} whole={attempted} />
      <Facts
        facts={{
          "Model calls": calls,
          Repairs: repairs,
          Tokens: tokens(funnel.tokens),
          "Tokens per ready child": tokens(funnel.tokensPerReady),
        }}
      />
      {causes.length > 0 && (
        <Bars
          label="Cause of failure"
          unit="Replies"
          bars={causes.map(({ code, count, example }) => ({ name: code, count, title: example }))}
          whole={calls}
        />
      )}
    </Section>
  );
}
