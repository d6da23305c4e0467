// The summary of a batch, for the end of `review`.
import colors from "picocolors";
import {
  type BatchAnswer,
  describeComparison,
  describeRest,
  describeSample,
  formatCount,
  formatShare,
  formatTasks,
  type Group,
} from "../../core/use-cases/batch";
import { shorten } from "../../core/use-cases/common";
import { lines, oneLine, paragraphs, titled } from "../format";

const GROUPS_NAMED = 4;
const LONGEST_NAME = 80;

export function batchSummary(answer: BatchAnswer): string {
  const { groups, funnel, clusters, sample, comparison, total } = answer;
  const twins = clusters.reduce((sum, { paths }) => sum + paths.length, 0);
  const largest = clusters.map(({ id, paths }) => ({ value: id, count: paths.length }));
  const steps = funnel.map(({ title, count }) => `${formatCount(count)} ${title.toLowerCase()}`);
  const line = (title: string, text: string): string => text && `${colors.bold(title)}: ${text}`;
  return paragraphs(
    lines(
      line("Grader templates", largestOf(groups.template)),
      line("Base images", largestOf(groups.image)),
      line("Tags", largestOf(groups.tag)),
      twins && line(`Near duplicates, ${formatTasks(twins)}`, largestOf(largest)),
      line("Funnel", steps.join(" > ")),
    ),
    comparison &&
      titled(
        oneLine(describeComparison(comparison)),
        groups.change.map(({ title, count }) => `${title}: ${formatCount(count)}`),
      ),
    sample &&
      titled(describeSample(sample, total), [
        ...sample.shares.map((share) => `${share.quality.padEnd(8)} ${formatShare(share)}`),
        describeRest(sample),
      ]),
  );
}

function largestOf(groups: Pick<Group, "value" | "count">[]): string {
  const named = groups
    .slice(0, GROUPS_NAMED)
    .map(({ value, count }) => `${shorten(oneLine(value), LONGEST_NAME)} (${formatCount(count)})`);
  return withMore(named, groups.length);
}

export function withMore(named: string[], total: number): string {
  const more = total - named.length;
  return named.join(", ") + (more > 0 ? ` and ${formatCount(more)} more` : "");
}
