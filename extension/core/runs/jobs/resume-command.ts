import { programOf, storedSpec } from "../../policy/policy";
import { quote } from "../../util/quote";
import type { Job } from "./jobs";

/** A job's files may not start a program, so a command policy has to be typed again. */
export function resumeCommand({ name, plan }: Job): string {
  const policy = plan?.policy.name;
  const again = policy && programOf(policy) ? ` --policy ${quote(storedSpec(policy))}` : "";
  return `envwright run --resume ${name}${again}`;
}
