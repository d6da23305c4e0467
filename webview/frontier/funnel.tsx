import type { VNode } from "preact";
import type { Funnel } from "../../extension/core/propose/funnel";
import { formatTokens } from "../../extension/core/runs/wording";
import { Empty, Facts, Section } from "../shared/ui/parts";
import { Bar, Table } from "../shared/ui/table";

type Count = [name: string, count: number, example?: string];

function bars(label: string, unit: string, counts: Count[], whole: number): VNode {
  return (
    <Table label={label} head={[label, [unit, 2]]}>
      {counts.map(([name, count, example]) => (
        <tr key={name} title={example}>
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
  const stages: Count[] = [
    ["Attempted", attempted],
    ["Ready or accepted", ready],
    ["of which gold", gold],
    ["of which needed no repair", readyAtOnce],
    ["Failed", failed],
  ];
  const faults = causes.map(({ code, count, example }): Count => [code, count, example]);
  return (
    <Section title="All that Forge has written here">
      {bars("Stage", "Children", stages, attempted)}
      <Facts
        facts={{
          "Model calls": calls,
          Repairs: repairs,
          Tokens: tokens(funnel.tokens),
          "Tokens per ready child": tokens(funnel.tokensPerReady),
        }}
      />
      {faults.length > 0 && bars("Cause of failure", "Replies", faults, calls)}
    </Section>
  );
}
