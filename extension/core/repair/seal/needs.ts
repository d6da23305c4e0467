// What a grader installs, and where the image keeps it.

/** On no PATH and in no Python's search path, so the agent's tools stay as they were. */
export const SEALED = "/usr/local/lib/verifier";

/** A Python environment that the tests run in. */
export interface PythonNeeds {
  folder: string;
  /** What made it, which decides the Python that it gets. */
  maker: "uv" | "venv";
  /** The version that uv was asked for, or the program that was run. */
  python?: string;
  /** The tests could import the packages of the image. */
  seesSystem: boolean;
  /** In order, since a later one may replace a version or name another index. */
  installs: { by: "uv" | "pip"; args: string[] }[];
}

export interface AptNeeds {
  folder: string;
  args: string[];
}

export interface Needs {
  /** Unset where the script took the newest. */
  uvVersion?: string;
  /** The tests' own code calls uv. */
  keepsUv: boolean;
  pythons: PythonNeeds[];
  apt: AptNeeds[];
}

/** The folder for one more of a kind. Most graders have one, which needs no number. */
export function nextFolder(kind: string, earlier: unknown[]): string {
  return `${SEALED}/${kind}${earlier.length ? `-${earlier.length + 1}` : ""}`;
}
