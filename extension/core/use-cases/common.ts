// The plain helpers that the front ends share with the core. None of them reads or changes a task.
export { withCause } from "../errors/causes";
export * from "../errors/errors";
export { actionSchema, type RemedyAction } from "../errors/remedies";
export { quote } from "../util/quote";
export { exists, isInside, toPosix } from "../files/files";
export * from "../runs/wording";
export * from "../util/group";
export * from "../util/operation";
export * from "../util/text";
export * from "../util/version";
