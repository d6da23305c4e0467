// Gives F5 a new copy of the samples, so that debugging never changes the originals.
import fs from "node:fs";
import path from "node:path";
import { ROOT } from "./lib/paths.mjs";

const copy = path.join(ROOT, ".scratch/samples");
fs.rmSync(copy, { recursive: true, force: true });
fs.cpSync(path.join(ROOT, "samples"), copy, { recursive: true, verbatimSymlinks: true });
