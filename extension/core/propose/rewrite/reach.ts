import { imageReferences } from "../../environment/images";
import type { Failure } from "../../errors/errors";
import { networkModeOf } from "../../task/config";
import type { Task } from "../../task/task";

/** How much of the network each phase may reach, from 0 for none. */
function reachOf({ config, parts }: Task): number[] {
  const usual = networkModeOf(config.environment);
  const most = (modes: (string | undefined)[]): number =>
    Math.max(...modes.map((mode) => ["no-network", "allowlist", "public"].indexOf(mode ?? usual)));
  return [
    most([usual]),
    most(parts.map(({ agent }) => agent.network)),
    most(
      parts.map(
        ({ verifier }) =>
          verifier.network ?? (verifier.separate && networkModeOf(verifier.separate)),
      ),
    ),
  ];
}

/** A model may not bring in an image or a network that the parent does without. A person may. */
export async function reachObjections(known: Task[], child: Task): Promise<Failure[]> {
  const images = [...new Set((await Promise.all(known.map(imageReferences))).flat())];
  const failures = (await imageReferences(child))
    .filter((image) => !images.includes(image))
    .map((image) => ({
      code: "new-image",
      message: `The child uses the image ${image}.`,
      remedy: `Keep to the parent's: ${images.join(", ")}.`,
    }));
  const isWider = reachOf(child).some((reach, phase) =>
    known.every((task) => reach > (reachOf(task)[phase] ?? 0)),
  );
  const message = "The child's task.toml allows more network than the parent's.";
  return isWider
    ? [...failures, { code: "new-network", message, remedy: "Keep its network_mode." }]
    : failures;
}
