import * as z from "zod";
import { compareTrajectories } from "../../core/use-cases/trajectories";
import { execute } from "../ui/commands";
import { definePage, on } from "./kind";
import { rolloutOf } from "./rollout";

const openSchema = z.object({ side: z.enum(["left", "right"]), step: z.int().optional() });

export const comparePage = definePage({
  name: "compare",
  address: z.object({ left: z.string(), right: z.string() }),
  follows: ({ left, right }) => ({ files: [left, right] }),

  async read(address) {
    const comparison = await compareTrajectories(address.left, address.right);
    const [left, right] = [await rolloutOf(comparison.left), await rolloutOf(comparison.right)];
    return {
      title: `${left.title} ↔ ${right.title}`,
      view: { ...comparison, left, right },
      isLive: left.isRunning || right.isRunning,
      calls: {
        /** Gives the two steps of the row at that index. */
        row: on(z.int(), (index) => {
          const row = comparison.rows[index];
          return {
            left: comparison.left.steps[(row?.left ?? 0) - 1],
            right: comparison.right.steps[(row?.right ?? 0) - 1],
          };
        }),
        open: on(openSchema, ({ side, step }) => execute("openTrajectory", address[side], step)),
      },
    };
  },
});
