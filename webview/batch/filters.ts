// What a click on a chart does to the filter, and the filter in words.
import { CHANGE_TITLES } from "../../extension/core/batch/wording";
import { titleOfRule } from "../../extension/core/task/titles";
import type { BatchFilter, Facet, FunnelStep } from "../../extension/core/use-cases/batch";
import { DECISION_LOOKS } from "../shared/looks";
import { QUALITY_LOOKS, ROW_LOOKS } from "./looks";

export interface Filtering {
  filter: BatchFilter;
  setFilter: (filter: BatchFilter) => void;
}

export function valuesOf(filter: BatchFilter, facet: Facet): string[] {
  return filter[facet] ?? [];
}

/** Picks one value, or lets go of it if it was the one picked. With `adds`, the others stay. */
export function picked(
  filter: BatchFilter,
  facet: Facet,
  value: string,
  adds = false,
): BatchFilter {
  const before = valuesOf(filter, facet);
  const others = before.filter((each) => each !== value);
  const added = others.length < before.length ? others : [...before, value];
  const isAlone = before.length === 1 && !others.length;
  return { ...filter, [facet]: adds ? added : isAlone ? [] : [value] };
}

export interface Chip {
  name: string;
  text: string;
  /** The filter once the chip is removed. */
  without: BatchFilter;
}

export function nameOfPath(path: string): string {
  return path.slice(path.lastIndexOf("/") + 1);
}

export function chipsOf(filter: BatchFilter, funnel: FunnelStep[]): Chip[] {
  const chips = <F extends Facet>(
    facet: F,
    name: string,
    word: (value: NonNullable<BatchFilter[F]>[number]) => string = String,
  ): Chip[] =>
    (filter[facet] ?? []).map((value) => ({
      name,
      text: word(value),
      without: picked(filter, facet, value, true),
    }));
  const inSample = { name: "In", text: "the sample", without: { ...filter, inSample: undefined } };
  return [
    ...chips("rule", "Finding", titleOfRule),
    ...chips("template", "Template"),
    ...chips("image", "Image"),
    ...chips("tag", "Tag"),
    ...chips("cluster", "Like", nameOfPath),
    ...chips("quality", "Quality", (quality) => QUALITY_LOOKS[quality].text),
    ...chips("verdict", "Verdict", (verdict) => ROW_LOOKS[verdict].text),
    ...chips("decision", "Decision", (kind) =>
      kind === "waiting" ? "Waiting" : DECISION_LOOKS[kind].text,
    ),
    ...chips(
      "stage",
      "Funnel",
      (stage) => funnel.find((step) => step.stage === stage)?.why || stage,
    ),
    ...chips("change", "Since the last delivery", (change) => CHANGE_TITLES[change]),
    ...(filter.inSample ? [inSample] : []),
  ];
}
