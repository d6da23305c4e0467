import type { taskPage } from "../../extension/editor/pages/task";
import { connect, type ViewOf } from "../shared/host/host";

export const { call, useAnswer } = connect<typeof taskPage>();

export type TaskView = ViewOf<typeof taskPage>;

/** For a button's `onClick`. */
export function command(name: Parameters<typeof call<"command">>[1]): () => Promise<unknown> {
  return () => call("command", name);
}
