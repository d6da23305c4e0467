import os from "node:os";
import path from "node:path";
import { fileURLToPath } from "node:url";

export const ROOT = path.resolve(fileURLToPath(import.meta.url), "../../..");
export const DIST = path.join(ROOT, "dist");
export const CLI = path.join(DIST, "cli.js");
export const VSIX = path.join(ROOT, "envwright.vsix");

/** Holds the tools that the scripts fetch. Every checkout of one user shares it. */
export const CACHE = path.resolve(
  process.env.ENVWRIGHT_DEV_CACHE ||
    path.join(process.env.XDG_CACHE_HOME || path.join(os.homedir(), ".cache"), "envwright-dev"),
);
