// Bayesian linear regression, for how far a few constants are from the truth.
import { sum } from "../../runs/rates/statistics";

export interface Row {
  /** How much the outcome moves with each constant. */
  slopes: number[];
  /** The outcome, less what the constants predict. */
  surprise: number;
  variance: number;
}

export interface Regression {
  /** For each constant: by how much to change it, and the standard deviation of that. */
  changes: { mean: number; deviation: number }[];
  /** How many times likelier the rows are if the constants are off than if they are right. */
  bayesFactor: number;
}

/** By Gauss-Jordan. The matrix is positive definite, so it needs no pivoting. */
function invert(matrix: number[][]): { inverse: number[][]; logDeterminant: number } {
  let rows = matrix.map((row, i) => [...row, ...row.map((_, j) => Number(i === j))]);
  let logDeterminant = 0;
  for (let i = 0; i < matrix.length; i++) {
    const pivot = rows[i]?.[i] ?? NaN;
    const unit = rows[i]?.map((value) => value / pivot) ?? [];
    logDeterminant += Math.log(pivot);
    rows = rows.map((row, j) =>
      j === i ? unit : row.map((value, k) => value - (row[i] ?? 0) * (unit[k] ?? 0)),
    );
  }
  return { inverse: rows.map((row) => row.slice(matrix.length)), logDeterminant };
}

export function dot(a: number[], b: number[]): number {
  return sum(a.map((value, index) => value * (b[index] ?? 0)));
}

/** Before the rows, each of `size` constants is thought to be off by about `spread`, on its own. */
export function regress(rows: Row[], size: number, spread: number): Regression {
  const places = [...Array(size).keys()];
  const total = (i: number, by: (row: Row) => number): number =>
    rows.reduce((all, row) => all + ((row.slopes[i] ?? 0) * by(row)) / row.variance, 0);
  const pull = places.map((i) => total(i, ({ surprise }) => surprise));
  const { inverse, logDeterminant } = invert(
    places.map((i) =>
      places.map((j) => Number(i === j) / spread ** 2 + total(i, ({ slopes }) => slopes[j] ?? 0)),
    ),
  );
  const changes = inverse.map((row, i) => ({
    mean: dot(row, pull),
    deviation: Math.sqrt(row[i] ?? NaN),
  }));
  const gain = dot(
    pull,
    changes.map(({ mean }) => mean),
  );
  return { changes, bayesFactor: Math.exp((gain - logDeterminant) / 2 - size * Math.log(spread)) };
}
