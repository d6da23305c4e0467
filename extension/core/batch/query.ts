// Filtering and counting a batch's rows. It reads nothing, so that it answers at once.
import * as z from "zod";
import { DECISIONS } from "../review/decisions";
import type { FindingKind } from "../task/kinds";
import { titleOfRule } from "../task/titles";
import { compareText } from "../util/text";
import type { Batch } from "./batch";
import type { Cluster } from "./clusters";
import { CHANGE_TITLES, CHANGES } from "./change";
import type { Comparison } from "./deliveries";
import { type FunnelStep, funnelOf, stageOf, STAGES } from "./funnel";
import { type BatchRow, QUALITIES, ROW_VERDICTS, type RowFinding } from "./row";
import type { Sample } from "./sample";

const ROW_DECISIONS = ["waiting", ...DECISIONS] as const;

const anyOf = <T extends z.ZodType>(value: T): z.ZodOptional<z.ZodArray<T>> =>
  z.array(value).optional();

/** A task matches if it has one of the values of every list that is not empty. */
export const batchFilterSchema = z.object({
  /** Words, all of which are in its path, its tags or the rules of its findings. */
  text: z.string().optional(),
  rule: anyOf(z.string()),
  template: anyOf(z.string()),
  image: anyOf(z.string()),
  tag: anyOf(z.string()),
  verdict: anyOf(z.enum(ROW_VERDICTS)),
  quality: anyOf(z.enum(QUALITIES)),
  decision: anyOf(z.enum(ROW_DECISIONS)),
  /** The last stage of the funnel that it has reached. */
  stage: anyOf(z.enum(STAGES)),
  change: anyOf(z.enum(CHANGES)),
  cluster: anyOf(z.string()),
  inSample: z.boolean().optional(),
});

export const batchQuerySchema = z.object({
  filter: batchFilterSchema.optional(),
  /** Default: `verdict`, which has the worst first. */
  sort: z.enum(["verdict", "name", "findings", "decision", "template", "image"]).optional(),
  isReversed: z.boolean().optional(),
  offset: z.int().min(0).optional(),
  /** Default: all. */
  limit: z.int().min(0).optional(),
});

export type BatchFilter = z.infer<typeof batchFilterSchema>;
export type BatchQuery = z.infer<typeof batchQuerySchema>;
export type Facet = Exclude<keyof BatchFilter, "text" | "inSample">;

/** The tasks that share a value. The filter of the same name takes `value`. */
export interface Group {
  value: string;
  title: string;
  count: number;
  /** Those of them with an open finding of their own, which an `exposed` one is not. */
  faulty: number;
  /** Of a rule: that of its first finding. The kind is unset for an error that is not the task's doing. */
  kind?: FindingKind;
  severity?: RowFinding["severity"];
  /** A rule's message, or the path of a task with that template. */
  example?: string;
}

export interface BatchAnswer {
  places: string[];
  total: number;
  matched: number;
  /** Those of the matched that `offset` and `limit` pick. */
  rows: BatchRow[];
  /**
   * Each is counted under every filter but its own, so that a chart keeps its other bars. The largest
   * come first, but where the values have an order of their own.
   */
  groups: Record<Exclude<Facet, "stage" | "cluster">, Group[]>;
  funnel: FunnelStep[];
  /** Those with a task that the other filters match. */
  clusters: Cluster[];
  /** These two are of the whole batch. */
  sample?: Sample;
  comparison?: Comparison;
}

/** The value of a task that has no template, no base image or no tag. */
const NONE = "none";

const VALUES: Record<Facet, (row: BatchRow) => readonly string[]> = {
  rule: ({ findings }) => findings.map(({ rule }) => rule),
  template: ({ template }) => [template ?? NONE],
  image: ({ baseImage }) => [baseImage ?? NONE],
  tag: ({ tags }) => (tags.length ? tags : [NONE]),
  verdict: ({ verdict }) => [verdict],
  quality: ({ qualities }) => qualities,
  decision: ({ decision }) => [decision],
  stage: (row) => [stageOf(row)],
  change: ({ delivered }) => (delivered ? [delivered.change] : []),
  cluster: ({ cluster }) => (cluster === undefined ? [] : [cluster]),
};

const FACETS = Object.keys(VALUES) as Facet[];

export const FILTER_CHOICES = {
  verdict: ROW_VERDICTS,
  quality: QUALITIES,
  decision: ROW_DECISIONS,
  stage: STAGES,
  change: CHANGES,
};

const SORT_KEYS = {
  name: ({ name }: BatchRow) => name,
  decision: ({ decision }: BatchRow) => decision,
  template: ({ template }: BatchRow) => template ?? "",
  image: ({ baseImage }: BatchRow) => baseImage ?? "",
};

/** Gives the facets whose filters a row fails, or nothing if it is out for another reason. */
function missesOf(filter: BatchFilter): (row: BatchRow) => Facet[] | undefined {
  const words = filter.text?.toLowerCase().match(/\S+/g) ?? [];
  const active = FACETS.flatMap((facet) =>
    filter[facet]?.length ? { facet, wanted: new Set<string>(filter[facet]) } : [],
  );
  return (row) => {
    if (filter.inSample && !row.isInSample) return undefined;
    if (words.length) {
      const text = [row.path, ...row.tags, ...VALUES.rule(row)].join(" ").toLowerCase();
      if (!words.every((word) => text.includes(word))) return undefined;
    }
    return active
      .filter(({ facet, wanted }) => !VALUES[facet](row).some((value) => wanted.has(value)))
      .map(({ facet }) => facet);
  };
}

/** All that match, the worst first. */
export function selectRows({ rows }: Pick<Batch, "rows">, filter: BatchFilter = {}): BatchRow[] {
  const misses = missesOf(filter);
  return rows.filter((row) => misses(row)?.length === 0);
}

interface Tally {
  count: number;
  faulty: number;
  first: BatchRow;
  last?: BatchRow;
}

export function queryBatch(batch: Batch, query: BatchQuery = {}): BatchAnswer {
  const { filter = {}, offset = 0, limit = Infinity } = query;
  const tallies = new Map(FACETS.map((facet) => [facet, new Map<string, Tally>()]));
  const misses = missesOf(filter);
  const matched: BatchRow[] = [];
  for (const row of batch.rows) {
    const missed = misses(row);
    if (!missed || missed.length > 1) continue;
    if (!missed.length) matched.push(row);
    const isFaulty = row.findings.some(({ kind }) => kind && kind !== "exposed");
    for (const facet of missed.length ? missed : FACETS) {
      const counts = tallies.get(facet);
      for (const value of VALUES[facet](row)) {
        let tally = counts?.get(value);
        if (!tally) counts?.set(value, (tally = { count: 0, faulty: 0, first: row }));
        // A rule may find fault with one task several times.
        if (!tally || tally.last === row) continue;
        tally.last = row;
        tally.count++;
        if (isFaulty) tally.faulty++;
      }
    }
  }
  const of = (facet: Facet): Group[] => groupsOf(facet, tallies.get(facet));
  return {
    places: batch.places,
    total: batch.rows.length,
    matched: matched.length,
    rows: sorted(matched, query).slice(offset, offset + limit),
    groups: {
      rule: of("rule"),
      template: of("template"),
      image: of("image"),
      tag: of("tag"),
      verdict: of("verdict"),
      quality: of("quality"),
      decision: of("decision"),
      change: of("change"),
    },
    funnel: funnelOf((stage) => tallies.get("stage")?.get(stage)?.count ?? 0),
    clusters: batch.clusters.filter(({ id }) => tallies.get("cluster")?.has(id)),
    sample: batch.sample,
    comparison: batch.comparison,
  };
}

/** For a reader who cannot lift a filter: every figure is of the matched tasks alone. */
export function queryWithin(batch: Batch, filter?: BatchFilter): BatchAnswer {
  return { ...queryBatch({ ...batch, rows: selectRows(batch, filter) }), total: batch.rows.length };
}

function groupsOf(facet: Facet, tallies = new Map<string, Tally>()): Group[] {
  const groups = [...tallies].map(([value, { count, faulty, first }]): Group => {
    const group = { value, title: value, count, faulty };
    if (facet === "template")
      return value === NONE
        ? group
        : { ...group, title: `${value}, as in ${first.name}`, example: first.path };
    if (facet === "change" && first.delivered)
      return { ...group, title: CHANGE_TITLES[first.delivered.change] };
    const found = facet === "rule" && first.findings.find(({ rule }) => rule === value);
    if (!found) return group;
    const { kind, severity, message } = found;
    return { ...group, title: titleOfRule(value), kind, severity, example: message };
  });
  const orders: Partial<Record<Facet, readonly string[]>> = FILTER_CHOICES;
  const order = orders[facet];
  return groups.sort((a, b) =>
    order
      ? order.indexOf(a.value) - order.indexOf(b.value)
      : b.count - a.count || compareText(a.value, b.value),
  );
}

function sorted(rows: BatchRow[], { sort = "verdict", isReversed }: BatchQuery): BatchRow[] {
  if (sort === "findings") rows.sort((a, b) => b.findings.length - a.findings.length);
  else if (sort !== "verdict")
    rows.sort((a, b) => compareText(SORT_KEYS[sort](a), SORT_KEYS[sort](b)));
  return isReversed ? rows.reverse() : rows;
}
