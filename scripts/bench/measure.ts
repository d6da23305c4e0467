export interface Measurement {
  name: string;
  /** One value for each repeat. The report gives their median and range. */
  samples: number[];
  unit: string;
  /** The most that the median may be, where there is a target. */
  target?: number;
}

/** The seconds that `work` takes, each of `repeats` times. */
export async function time(repeats: number, work: () => Promise<unknown>): Promise<number[]> {
  const samples: number[] = [];
  for (let repeat = 0; repeat < repeats; repeat++) {
    const start = performance.now();
    await work();
    samples.push((performance.now() - start) / 1000);
  }
  return samples;
}

export function median(samples: number[]): number {
  const sorted = samples.toSorted((a, b) => a - b);
  const middle = sorted.slice(Math.ceil(sorted.length / 2) - 1, Math.floor(sorted.length / 2) + 1);
  return middle.reduce((sum, value) => sum + value, 0) / middle.length;
}
