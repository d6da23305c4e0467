import type { Workspace } from "../../workspace/workspace";
import { signNow } from "../reviewer";
import type { ProposalEvent } from "./proposal";

export async function eventNow<A extends ProposalEvent["action"]>(
  workspace: Workspace,
  action: A,
  text?: string,
): Promise<ProposalEvent & { action: A }> {
  return { action, ...(await signNow(workspace)), text: text?.trim() || undefined };
}
