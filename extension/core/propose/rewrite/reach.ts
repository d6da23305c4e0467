import { imageReferences } from "../../environment/images";
import { networkModeOf } from "../../task/config";
import type { Task } from "../../task/task";
import { BadReply } from "../reply";

/** How much of the network each phase may reach, from 0 for none. */
function reachOf({ config, steps }: Task): number[] {
  const usual = networkModeOf(config.environment);
  const most = (modes: (string | undefined)[]): number =>
    Math.max(...modes.map((mode) => ["no-network", "allowlist", "public"].indexOf(mode ?? usual)));
  return [
    most([usual]),
    most(steps.map(({ agent }) => agent.network)),
    most(
      steps.map(
        ({ verifier }) =>
          verifier.network ?? (verifier.separate && networkModeOf(verifier.separate)),
      ),
    ),
  ];
}

/** A model may not bring in an image or a network that the parent does without. A person may. */
export async function refuseWiderReach(known: Task[], child: Task): Promise<void> {
  const images = [...new Set((await Promise.all(known.map(imageReferences))).flat())];
  const image = (await imageReferences(child)).find((each) => !images.includes(each));
  if (image !== undefined) {
    const remedy = `Keep to the parent's: ${images.join(", ")}.`;
    throw new BadReply("new-image", `The child uses the image ${image}.`, remedy);
  }
  const isWider = reachOf(child).some((reach, phase) =>
    known.every((task) => reach > (reachOf(task)[phase] ?? 0)),
  );
  const message = "The child's task.toml allows more network than the parent's.";
  if (isWider) throw new BadReply("new-network", message, "Keep its network_mode.");
}
