// The plain helpers that the front ends share with the core. None of them reads or changes a task.
export { withCause } from "../errors/causes";
export * from "../errors/errors";
export { actionSchema, type RemedyAction } from "../errors/remedies";
export { bundledFile } from "../files/bundle";
export { exists, isInside, toPosix, unlessMissing } from "../files/files";
export { isTable } from "../files/toml";
export * from "../review/proposals/wording";
export * from "../runs/wording";
export { TASK_FILE } from "../task/config";
export { noTaskNamed } from "../task/discover";
export * from "../util/group";
export * from "../util/operation";
export * from "../util/quote";
export * from "../util/text";
export * from "../util/version";
export { SANDBOXES, SETTINGS_FILE } from "../workspace/settings";
export { findRoot } from "../workspace/root";
export { kindOfFinding } from "../task/kinds";
