import type { Choice, Plan, PlannedTask, Unsure } from "../../extension/core/forge/plan/plan";
import type { FrontierRow } from "../../extension/core/runs/views/frontier";
import { measuredOf, type MeasuredRate } from "../shared/format";
import { suspicionsIn } from "../shared/looks";
import type { FrontierView } from "./host";

/** A line of the table: one task, plain or in a harness, under the chosen policy. */
export interface Entry {
  key: string;
  name: string;
  path?: string;
  harness?: string;
  measured?: MeasuredRate;
  /** Set where the policy has run it. */
  row?: FrontierRow;
  /** The row that stands for it in a CSV file. */
  rowIndex?: number;
  /** Both unset for a harness, which Forge does not rewrite. */
  planned?: PlannedTask;
  choice?: Choice;
  unsure?: Unsure;
}

export function entriesOf(view: FrontierView, policy: string | undefined, plan: Plan): Entry[] {
  const rows = view.rows
    .map((row, rowIndex) => ({ row, rowIndex }))
    .filter(({ row }) => row.policy === policy || row.policy === null);
  const plain = new Map(
    rows.filter(({ row }) => !row.harness).map((each) => [each.row.path, each]),
  );
  const choices = new Map(plan.choices.map((choice) => [choice.task, choice]));
  const unsure = new Map(plan.unsure.map((each) => [each.task, each]));
  const tasks = plan.tasks.map((planned): Entry => {
    const { task, path, measured } = planned;
    return {
      key: task,
      name: task,
      path,
      measured,
      planned,
      choice: choices.get(task),
      unsure: unsure.get(task),
      ...plain.get(path ?? ""),
    };
  });
  const harnessed = rows.flatMap(({ row, rowIndex }): Entry[] => {
    const { name, path, harness } = row;
    if (!harness) return [];
    return [
      { key: `${path}\0${harness}`, name, path, harness, measured: measuredOf(row), row, rowIndex },
    ];
  });
  return [...tasks, ...harnessed];
}

/** A pin puts such a task in the plan, and it still needs repair. */
export function needsRepair(planned?: PlannedTask): boolean {
  return planned?.judgement?.verdict === "repair-first";
}

/** What stands in place of a rate. */
export function whyUnmeasured({ row, planned }: Entry): string {
  if (planned?.excluded?.kind === "unreadable") return "unreadable";
  if (row?.state === "stale") return "stale";
  return row?.state === "errors" ? "only errors" : "not probed";
}

const SORT_KEYS = {
  name: ({ name, harness = "" }: Entry) => `${name}\0${harness}`,
  rate: ({ measured }: Entry) => measured?.rate,
  action: ({ choice }: Entry) => choice?.action,
};

export interface Sorting {
  by: keyof typeof SORT_KEYS;
  descending: boolean;
}

/** What has no value comes last, whichever way the rest runs. */
export function sortEntries(entries: Entry[], { by, descending }: Sorting): Entry[] {
  return entries.toSorted((a, b) => {
    const [left, right] = [SORT_KEYS[by](a), SORT_KEYS[by](b)];
    if (left === right) return a.key < b.key ? -1 : 1;
    if (left === undefined || right === undefined) return left === undefined ? 1 : -1;
    return left < right === descending ? 1 : -1;
  });
}

type Test = (entry: Entry, band: FrontierView["band"]) => boolean;

export const FILTERS = {
  all: ["All tasks", () => true],
  below: ["Below the band", ({ measured }, [low]) => !!measured && measured.rate < low],
  in: [
    "In the band",
    ({ measured }, [low, high]) => !!measured && measured.rate >= low && measured.rate <= high,
  ],
  above: ["Above the band", ({ measured }, [, high]) => !!measured && measured.rate > high],
  planned: ["In the plan", ({ choice }) => !!choice],
  unsure: ["Unsure", ({ unsure }) => !!unsure],
  repair: ["Repair first", ({ planned }) => needsRepair(planned)],
  suspect: ["With cheats or doubts", ({ measured }) => suspicionsIn([measured]).length > 0],
  unmeasured: ["Without a rate", ({ measured }) => !measured],
} satisfies Record<string, [string, Test]>;

export type Filter = keyof typeof FILTERS;

export const FILTER_OPTIONS = Object.entries(FILTERS).map(
  ([name, [title]]) => [name, title] as [Filter, string],
);

export function matches({ name, path, harness, planned }: Entry, search: string): boolean {
  const skills = planned?.skills.map(({ skill }) => skill) ?? [];
  const text = [name, path, harness, planned?.chosen, ...skills].join(" ").toLowerCase();
  return search
    .toLowerCase()
    .split(/\s+/)
    .every((word) => text.includes(word));
}
