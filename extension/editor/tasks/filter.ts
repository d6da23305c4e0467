import * as vscode from "vscode";
import type { Rate } from "../../core/runs/rates/rates";
import type { ListedTask } from "../../core/task/listing";
import type { Band } from "../../core/workspace/settings";
import { compareText } from "../../core/use-cases/common";
import type { Catalog } from "../../core/use-cases/catalog/catalog";
import type { Projects } from "../projects/projects";
import { answered, askText } from "../ui/ask";
import { verdictStateOf } from "../verify/verdicts";

/** A task must have one of the values of each facet that has any, and `name` in its name. */
export interface Filter {
  name: string;
  values: Partial<Record<Facet, string[]>>;
}

export const NO_FILTER: Filter = { name: "", values: {} };

const POLICY_RANKING = ["model", "recorded", "simulated"];

/** The rate that a task's row shows: of a live model if there is one, and the newest such. */
export function shownRate({ rates }: Catalog, folder: string): Rate | undefined {
  const rank = (rate: Rate): number => POLICY_RANKING.indexOf(rate.policy.kind);
  const newest = (rate: Rate): string => rate.trials[0]?.startedAt ?? "";
  return (rates.get(folder) ?? [])
    .filter((rate) => !rate.harness && rate.count > 0 && rank(rate) >= 0)
    .sort((a, b) => rank(a) - rank(b) || compareText(newest(b), newest(a)))[0];
}

function bandPosition(rate: number | null | undefined, [low, high]: Band): string {
  if (typeof rate !== "number") return "not measured";
  return `${rate < low ? "below" : rate > high ? "above" : "in"} the band`;
}

const FACETS = {
  Verdict: (catalog, task) => [verdictStateOf(catalog, task.folder)],
  "Pass rate": (catalog, task) => [
    bandPosition(shownRate(catalog, task.folder)?.passRate, catalog.band),
  ],
  Rollouts: ({ rates }, task) => {
    const own = rates.get(task.folder) ?? [];
    return (["cheats", "doubts"] as const)
      .filter((kind) => own.some((rate) => rate[kind]))
      .map((kind) => `with ${kind}`);
  },
  Tag: (_, task) => task.tags,
} satisfies Record<string, (catalog: Catalog, task: ListedTask) => string[]>;

type Facet = keyof typeof FACETS;

const FACET_NAMES = Object.keys(FACETS) as Facet[];

export function describeFilter({ name, values }: Filter): string {
  return [...(name ? [`"${name}"`] : []), ...Object.values(values).flat()].join(", ");
}

export function passes({ name, values }: Filter, catalog: Catalog, task: ListedTask): boolean {
  return (
    task.name.toLowerCase().includes(name.toLowerCase()) &&
    FACET_NAMES.every((facet) => {
      const wanted = values[facet] ?? [];
      return !wanted.length || FACETS[facet](catalog, task).some((value) => wanted.includes(value));
    })
  );
}

export async function askFilter(projects: Projects, current: Filter): Promise<Filter> {
  const byName = { label: "Name contains…", description: current.name, picked: !!current.name };
  const items = FACET_NAMES.flatMap((facet) => {
    const counts = new Map<string, number>(current.values[facet]?.map((value) => [value, 0]));
    for (const { catalog } of projects.all) {
      for (const value of catalog.tasks.all.flatMap((task) => FACETS[facet](catalog, task)))
        counts.set(value, (counts.get(value) ?? 0) + 1);
    }
    const values = [...counts].sort(([a], [b]) => compareText(a, b));
    if (!values.length) return [];
    return [
      { label: facet, kind: vscode.QuickPickItemKind.Separator },
      ...values.map(([label, count]) => {
        const picked = current.values[facet]?.includes(label);
        return { label, description: String(count), picked, facet };
      }),
    ];
  });
  const options = { title: "Filter Tasks", canPickMany: true } as const;
  const all: (vscode.QuickPickItem & { facet?: Facet })[] = [byName, ...items];
  const chosen = answered(await vscode.window.showQuickPick(all, options));
  const values: Filter["values"] = {};
  for (const { facet, label } of chosen) if (facet) (values[facet] ??= []).push(label);
  const prompt = "Part of a task's name.";
  const wantsName = chosen.includes(byName);
  return {
    values,
    name: wantsName ? await askText({ title: options.title, prompt, value: current.name }) : "",
  };
}
