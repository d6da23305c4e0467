// A task in a plan by components: the parts that are edited, how strongly, and their pins and bans.
import type { VNode } from "preact";
import type { Component } from "../../extension/core/forge/components/components";
import { formatStrength } from "../../extension/core/forge/components/wording";
import type { PlannedTask } from "../../extension/core/forge/plan/plan";
import { Bar, Table } from "../shared/ui/table";
import type { PlanProps } from "./aims";
import { RuleToggle } from "./toggle";

export function Parts({
  planned,
  plan,
  aims,
  change,
}: PlanProps & { planned: PlannedTask }): VNode {
  const { task, costs, edit } = planned;
  const { pins = [], bans = [] } = aims;
  const isFor = (component: Component) => (rule: (typeof bans)[number]) =>
    rule.task === task && rule.component === component;
  const toggle = (kind: "Pin" | "Ban", component: Component): VNode => {
    const isOwn = isFor(component);
    const pressed = (kind === "Pin" ? pins : bans).some(isOwn);
    const added = pressed ? [] : [{ task, component }];
    // A task may have several pins, but no part is both pinned and banned.
    const next = {
      pins: [...pins.filter((rule) => !isOwn(rule)), ...(kind === "Pin" ? added : [])],
      bans: [...bans.filter((rule) => !isOwn(rule)), ...(kind === "Ban" ? added : [])],
    };
    return (
      <RuleToggle kind={kind} name={component} pressed={pressed} onClick={() => change(next)} />
    );
  };
  return (
    <Table class="scores" label="Parts" head={["Part", "Effect", ["Strength", 2], ""]}>
      {plan.calibration?.effects.map(({ component, used }) => {
        const strength = edit?.strengths[component];
        const isChosen = strength !== undefined;
        const isLacking = costs && costs[component] === undefined;
        return (
          <tr key={component} class={isChosen ? "chosen" : "muted"} aria-current={isChosen}>
            <td>{bans.some(isFor(component)) ? <s>{component}</s> : component}</td>
            <td class="figure" title="What a full edit does to the log-odds of a pass">
              {used.toFixed(2)}
            </td>
            <Bar share={Math.abs(strength ?? 0)} isLit={isChosen}>
              {isChosen ? formatStrength(strength) : isLacking ? "none" : "kept"}
            </Bar>
            <td class="figure">
              {!isLacking && [toggle("Pin", component), toggle("Ban", component)]}
            </td>
          </tr>
        );
      })}
    </Table>
  );
}
