// What a page and the extension say to each other.
import * as z from "zod";
import type { Failure } from "../../core/use-cases/common";

export const pageMessageSchema = z.discriminatedUnion("kind", [
  // The page has begun to load, or its reader wants to try again.
  z.object({ kind: z.literal("ready") }),
  // Its subject cannot be read, and its reader wants to see the file at fault as text.
  z.object({ kind: z.literal("openFault") }),
  z.object({ kind: z.literal("call"), id: z.number(), name: z.string(), takes: z.unknown() }),
]);

export type PageMessage = z.infer<typeof pageMessageSchema>;

export type HostMessage<View = unknown> =
  /** The page keeps `address`, by which the extension finds its subject again after a reload. */
  | { kind: "view"; address: unknown; view: View }
  | { kind: "failure"; address: unknown; failure: Failure }
  /** `gives` is unset if the call failed. The extension has then said why. */
  | { kind: "answer"; id: number; gives?: unknown }
  | { kind: "reopened" }
  | { kind: "reveal"; step: number };
