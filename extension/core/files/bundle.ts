import path from "node:path";

/** A file that ships with Envwright, relative to the bundle's folder. */
export function bundledFile(relative: string): string {
  return path.join(__dirname, relative);
}
