// What a source may hold. Each of its tasks is also held to the limits of any task, `TREE_LIMITS`.
import { EnvwrightError } from "../errors/errors";

export const SOURCE_LIMITS = {
  tasks: 1_000_000,
  entries: 20_000_000,
  /** Of what one import downloads, and of what it unpacks. */
  bytes: 100 * 1024 ** 3,
  /** These parts of a parquet file are read into memory whole. */
  pageBytes: 1024 ** 3,
  footerBytes: 256 * 1024 ** 2,
};

type Limit = keyof typeof SOURCE_LIMITS;

const SOURCE_TOO_LARGE = "source-too-large";

export function requireWithin(limit: Limit, amount: number): void {
  const most = SOURCE_LIMITS[limit];
  if (amount <= most) return;
  const excess = {
    tasks: `more than ${most.toLocaleString("en")} tasks`,
    entries: `more than ${most.toLocaleString("en")} files`,
    bytes: `more than ${most / 1024 ** 3} GiB`,
    pageBytes: `a parquet page of more than ${most / 1024 ** 3} GiB`,
    footerBytes: `a parquet footer of more than ${most / 1024 ** 2} MiB`,
  }[limit];
  const remedy = "Split it into smaller parts, and import those.";
  throw new EnvwrightError(SOURCE_TOO_LARGE, `The source holds ${excess}.`, remedy);
}

/** Gives a function that adds to a running total, and refuses to pass the limit. */
export function tally(limit: Limit): (amount: number) => void {
  let total = 0;
  return (amount) => requireWithin(limit, (total += amount));
}

export function isOverSourceLimit(error: unknown): boolean {
  return error instanceof EnvwrightError && error.failure.code === SOURCE_TOO_LARGE;
}
