import { table } from "../../extension/cli/format";
import { type Measurement, median } from "./measure";

export function report(measurements: Measurement[]): void {
  const show = (value: number): string => String(Number(value.toPrecision(3)));
  const rows = measurements.map(({ name, samples, unit, target }) => [
    name,
    `${show(median(samples))} ${unit}`,
    samples.length > 1 ? `${show(Math.min(...samples))} to ${show(Math.max(...samples))}` : "",
    target === undefined
      ? ""
      : `${show(target)} ${unit}: ${median(samples) <= target ? "met" : "MISSED"}`,
  ]);
  console.log(table(["Work", "Median", "Range", "Target"], rows));
}
