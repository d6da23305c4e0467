import { connect } from "../shared/host/host";
import type { TaskCommand, TaskContract } from "./contract";

export const { call, useAnswer } = connect<TaskContract>();

/** For a button's `onClick`. */
export function command(name: TaskCommand): () => Promise<unknown> {
  return () => call("command", name);
}
