import { hashText } from "../../files/tree";
import type { Split } from "./manifest";

/**
 * A family's name alone decides its side. So no later export, with more tasks or more generations,
 * holds out what an earlier one trained on.
 */
export function splitOf(family: string, holdOut: number): Split {
  const position = parseInt(hashText(family).slice(0, 8), 16) / 2 ** 32;
  return position < holdOut ? "held-out" : "train";
}
