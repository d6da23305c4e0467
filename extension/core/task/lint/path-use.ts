/** One use of a path by the tests. */
export interface PathUse {
  path: string;
  /**
   * `needs`: the tests expect it to exist, so the agent has to be told of it.
   * `own`: they make it, hand it to a program, or want it gone, so the agent need not know it.
   * `folder`: they make the folder, but not the files in it.
   */
  kind: "needs" | "own" | "folder";
  file: string;
  line: number;
}
