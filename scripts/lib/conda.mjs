// Programs that Debian lacks come from conda-forge.
import { capture, findProgram } from "./programs.mjs";

export const findConda = () => findProgram("micromamba", "mamba", "conda");

/** @param {string} prefix @param {string[]} packages */
export function installFromConda(prefix, packages) {
  const place = ["--prefix", prefix, "--override-channels", "--channel", "conda-forge"];
  return capture(findConda() ?? "conda", ["create", "--yes", ...place, ...packages]);
}
