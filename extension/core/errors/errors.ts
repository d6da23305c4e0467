import * as z from "zod";
import { CAUSES } from "./causes";
import { optionalAction } from "./remedies";

export const failureSchema = z.object({
  /** A stable name for the kind of fault, for scripts. */
  code: z.string(),
  /** Whose doing it is. Where this is unset, `kindOf` tells it from the code. */
  cause: z.enum(CAUSES).optional(),
  /** What went wrong. */
  message: z.string(),
  /** The next step, in a sentence that names no command or flag. */
  remedy: z.string(),
  action: optionalAction,
  file: z.string().optional(),
  line: z.number().optional(),
  /** Raw evidence, such as the end of a log. */
  detail: z.string().optional(),
});

/** A fault as plain data, fit to store and to show. */
export type Failure = z.infer<typeof failureSchema>;

export class EnvwrightError extends Error {
  readonly failure: Failure;

  constructor(
    code: string,
    message: string,
    remedy: string,
    evidence: Pick<Failure, "cause" | "action" | "file" | "line" | "detail"> = {},
  ) {
    super(message);
    this.failure = { code, message, remedy, ...evidence };
  }

  static from({ code, message, remedy, ...evidence }: Failure): EnvwrightError {
    return new EnvwrightError(code, message, remedy, evidence);
  }
}

const DISK_REMEDIES: Record<string, string> = {
  ENOSPC: "Free some disk space, then try again.",
  EDQUOT: "Free some of your disk quota, then try again.",
  EFBIG: "Raise the limit on a file's size, or work on another disk.",
  EIO: "Check the disk, then try again.",
};

const SYSTEM_REMEDIES: Record<string, string> = {
  ...DISK_REMEDIES,
  EACCES: "Check the permissions of that path.",
  EPERM: "Check the permissions of that path.",
  EROFS: "Work in a folder that can be written to.",
  ENOENT: "Check that the path exists.",
  EISDIR: "Name a file, not a folder.",
  ENOTDIR: "A part of that path is a file where a folder is needed.",
};

export function systemCode(error: unknown): string | undefined {
  return error instanceof Error && "code" in error && typeof error.code === "string"
    ? error.code
    : undefined;
}

/** A write that fails like this may leave a part of its file. */
export function isDiskFault(error: unknown): boolean {
  return (systemCode(error) ?? "") in DISK_REMEDIES;
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export function toFailure(error: unknown): Failure {
  if (error instanceof EnvwrightError) return error.failure;
  if (error instanceof Error && error.name === "AbortError") {
    return { code: "cancelled", message: "Cancelled.", remedy: "Run it again to finish." };
  }
  const remedy = SYSTEM_REMEDIES[systemCode(error) ?? ""];
  if (remedy) return { code: "file-system", message: messageOf(error), remedy };
  return {
    code: "unexpected",
    message: messageOf(error),
    remedy: "Try again. If it happens again, report it as a fault in Envwright.",
  };
}

export function formatPlace({ file, line }: { file?: string; line?: number | null }): string {
  if (!file) return "";
  return line ? `${file}:${line}` : file;
}

/** Place, cause and next step in one line, without the action, which a front end words. */
export function describeFailure(failure: Failure): string {
  const place = formatPlace(failure);
  return `${place ? `${place}: ` : ""}${failure.message} ${failure.remedy}`;
}

export function describeIssues(error: z.ZodError): string {
  return error.issues
    .slice(0, 3)
    .map(({ path, message }) => (path.length ? `${path.join(".")}: ${message}` : message))
    .join("; ");
}
