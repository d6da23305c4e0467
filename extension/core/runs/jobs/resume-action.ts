import type { RemedyAction } from "../../errors/remedies";
import { programOf, storedSpec } from "../../policy/policy";
import type { Job } from "./jobs";

/** A job's files may not start a program, so a command policy has to be typed again. */
export function resumeAction({ name, plan }: Job): RemedyAction & { kind: "resume-job" } {
  const policy = plan?.policy.name;
  return {
    kind: "resume-job",
    job: name,
    policy: policy && programOf(policy) ? storedSpec(policy) : undefined,
  };
}
