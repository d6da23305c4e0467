/** Each is a folder of webview/, with its title until its subject is read. */
export const PAGE_TITLES = {
  task: "Task",
  batch: "Batch",
  trajectory: "Trajectory",
  compare: "Compare",
  frontier: "Frontier",
  review: "Review",
  lineage: "Lineage",
  coevolution: "Co-evolution",
};

export type PageName = keyof typeof PAGE_TITLES;

export function viewTypeOf(name: PageName): string {
  return `envwright.page.${name}`;
}

export const TRAJECTORY_EDITOR = "envwright.trajectory";
