import type { VNode } from "preact";
import type { Plan } from "../../extension/core/forge/plan/plan";
import { formatTokens } from "../../extension/core/runs/wording";
import { plural } from "../shared/format";
import { Button, Dropdown, NumberField } from "../shared/ui/controls";
import { Icon } from "../shared/ui/icon";
import { Facts, Link, Section } from "../shared/ui/parts";
import { Bar, Table } from "../shared/ui/table";
import { MASK_TITLES, type PlanProps } from "./aims";

function Baselines({ plan }: { plan: Plan }): VNode {
  const totals = [
    { title: "This plan", status: plan.status, objective: plan.objective },
    ...plan.baselines.map(({ mask, ...rest }) => ({ title: MASK_TITLES[mask], ...rest })),
  ];
  const most = Math.max(...totals.map(({ objective }) => objective ?? 0));
  return (
    <Table label="Total score" head={["Against the baselines", ["Total score", 2]]}>
      {totals.map(({ title, status, objective }, index) => (
        <tr class={index ? "" : "chosen"}>
          <td>{title}</td>
          <Bar share={most ? (objective ?? 0) / most : 0} isLit={!index}>
            {status === "unproven" && "≥ "}
            {objective?.toFixed(3) ?? (status === "infeasible" ? "infeasible" : "not found")}
          </Bar>
        </tr>
      ))}
    </Table>
  );
}

function Coverage({ plan, aims, change }: PlanProps): VNode {
  const targets = Object.entries(aims.cover ?? {});
  const setTarget = (skill: string, target: number): void =>
    change({ cover: { ...aims.cover, [skill]: target } });
  const remove = (skill: string): void =>
    change({ cover: Object.fromEntries(targets.filter(([name]) => name !== skill)) });
  const known = new Set(plan.tasks.flatMap(({ skills }) => skills.map(({ skill }) => skill)));
  for (const [skill] of targets) known.delete(skill);
  return (
    <Section title="Coverage">
      {targets.length ? (
        <Table label="Coverage" head={["Skill", "Target", ["Covered", 3]]} texts={3}>
          {targets.map(([skill, target]) => {
            const coverage = plan.coverage.find((each) => each.skill === skill);
            const { covered = 0, slack = 0, available = 0 } = coverage ?? {};
            return (
              <tr key={skill}>
                <td>{skill}</td>
                <td>
                  <NumberField
                    label={`Target for ${skill}`}
                    hideLabel
                    value={target}
                    range={[0, Infinity]}
                    kind="count"
                    onChange={(value = 0) => setTarget(skill, value)}
                  />
                </td>
                <Bar share={target ? covered / target : 1} isLit={!slack}>
                  {slack > 0 && (
                    <Icon
                      name="warning"
                      tone="warn"
                      label={`Short: ${plural(available, "eligible task")} can give it`}
                    />
                  )}{" "}
                  {covered}
                </Bar>
                <td class="figure">
                  <Button
                    icon="close"
                    title={`Remove the target for ${skill}`}
                    onClick={() => remove(skill)}
                  />
                </td>
              </tr>
            );
          })}
        </Table>
      ) : (
        <p class="muted">Add a skill to ask for a number of children that have it.</p>
      )}
      <div class="row aims">
        <Dropdown<string>
          label="Add a target"
          value=""
          options={[
            ["", "Choose a skill"],
            ...[...known].sort().map((skill): [string, string] => [skill, skill]),
          ]}
          onChange={(skill) => skill && setTarget(skill, 1)}
        />
        {targets.length > 0 && (
          <NumberField
            label="Most slack"
            value={aims.maxSlack}
            placeholder="any"
            kind="decimal"
            range={[0, Infinity]}
            onChange={(maxSlack) => change({ maxSlack })}
          />
        )}
      </div>
    </Section>
  );
}

export function PlanTotals(props: PlanProps): VNode {
  const { plan, aims, change } = props;
  const { choices, optimal, gap, objective, tokens } = plan;
  const [pins, bans] = [aims.pins?.length ?? 0, aims.bans?.length ?? 0];
  return (
    <>
      <Facts
        facts={{
          Chosen: plural(choices.length, "task"),
          Cost: tokens > 0 && `about ${formatTokens(tokens)} tokens`,
          Solution:
            objective !== null &&
            (optimal
              ? "optimal"
              : `not proven optimal, gap at most ${gap?.toPrecision(2) ?? "unknown"}`),
        }}
      />
      {pins + bans > 0 && (
        <p>
          {plural(pins, "pin")} and {plural(bans, "ban")}.{" "}
          <Link onClick={() => change({ pins: [], bans: [] })}>Clear them</Link>
        </p>
      )}
      {aims.count !== undefined && (
        <div class="row aims">
          <Dropdown<"keep" | "replace">
            label="If a child fails"
            value={aims.replace ? "replace" : "keep"}
            options={[
              ["keep", "Keep to this plan"],
              ["replace", "Try another task"],
            ]}
            onChange={(choice) => change({ replace: choice === "replace" })}
          />
        </div>
      )}
      {plan.baselines.length > 0 && <Baselines plan={plan} />}
      <Coverage {...props} />
    </>
  );
}
