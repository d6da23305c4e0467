// What a page and the extension say to each other.
import type { Failure } from "../../../extension/core/errors/errors";

export type PageMessage =
  /** The page has begun to load, or its reader wants to try again. */
  | { kind: "ready" }
  /** Its subject cannot be read, and its reader wants to see the file at fault as text. */
  | { kind: "openFault" }
  | { kind: "call"; id: number; name: string; takes: unknown };

export type HostMessage<View = unknown> =
  /** The page keeps `address`, by which the extension finds its subject again after a reload. */
  | { kind: "view"; address: unknown; view: View }
  | { kind: "failure"; address: unknown; failure: Failure }
  /** `gives` is unset if the call failed. The extension has then said why. */
  | { kind: "answer"; id: number; gives?: unknown }
  | { kind: "reveal"; step: number };
