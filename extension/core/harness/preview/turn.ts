import type { Action, Transition } from "../../environment/environment";
import { describeAction } from "../actions";
import type { Harness } from "../load";
import { type Firing, firingsOf } from "../view";

/** One turn in a harness: what was asked, what ran, what came back and what was shown. */
export interface HarnessedTurn {
  /** From 1. */
  turn: number;
  asked: string;
  /** Null when it was blocked. */
  ran: string | null;
  raw: { output: string; exitCode: number | null } | null;
  shown: { output: string; exitCode: number | null };
  /** Empty when no layer stepped in. */
  firings: Firing[];
}

export function harnessedTurn(
  harness: Harness,
  turn: number,
  asked: Action,
  transition: Transition,
): HarnessedTurn {
  const shown = { output: transition.output, exitCode: transition.exitCode };
  const { ran, raw, interventions } = transition.harness ?? { ran: asked, raw: shown };
  return {
    turn,
    asked: describeAction(asked),
    ran: ran && describeAction(ran),
    raw,
    shown,
    firings: firingsOf(harness, interventions),
  };
}
