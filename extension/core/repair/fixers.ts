// Every repair. To add one, write NAME/fix.ts, which exports `fix`, and give it an entry here.
import type { Fixer } from "./fixer";
import { onPlainGrader } from "./harden/plain";

/** They edit one copy in this order: adopt, seal, hide, harden, model. */
export const FIXERS: Fixer[] = [
  { name: "adopt", rules: ["no-oracle"], load: () => import("./adopt/fix") },
  {
    name: "seal",
    rules: ["download-while-grading"],
    load: () => import("./seal/fix").then(onPlainGrader),
  },
  { name: "hide", load: () => import("./hide/fix").then(onPlainGrader) },
  { name: "harden", load: () => import("./harden/fix") },
  { name: "model", needsModel: true, load: () => import("./model/fix") },
];
