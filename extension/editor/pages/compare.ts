import * as z from "zod";
import type { CompareContract } from "../../../webview/compare/contract";
import { alignSteps } from "../../core/runs/views/compare";
import { execute, on, type PageKind } from "./kind";
import { readRollout } from "./rollout";

const addressSchema = z.object({ left: z.string(), right: z.string() });
const openSchema = z.object({ side: z.enum(["left", "right"]), step: z.int().optional() });

export const comparePage: PageKind<CompareContract, z.infer<typeof addressSchema>> = {
  name: "compare",
  address: addressSchema,
  follows: ({ left, right }) => ({ files: [left, right] }),

  async read(address) {
    const [left, right] = await Promise.all([
      readRollout(address.left),
      readRollout(address.right),
    ]);
    const alignment = alignSteps(left.steps, right.steps);
    return {
      title: `${left.rollout.title} ↔ ${right.rollout.title}`,
      view: { ...alignment, left: left.rollout, right: right.rollout },
      isLive: left.rollout.isRunning || right.rollout.isRunning,
      calls: {
        row: on(z.int(), (index) => {
          const row = alignment.rows[index];
          return {
            left: left.steps[(row?.left ?? 0) - 1],
            right: right.steps[(row?.right ?? 0) - 1],
          };
        }),
        open: on(openSchema, ({ side, step }) => execute("openTrajectory", address[side], step)),
      },
    };
  },
};
