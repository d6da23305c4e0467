// A task's Compose file, as the real Compose reads it, before Harbor is given it.
import path from "node:path";
import { expect, it } from "vitest";
import { requireConsentToTask } from "../../../extension/core/harbor/task-access";
import { loadTask } from "../../../extension/core/task/task";
import { taskFiles, tempFolder } from "../../support/workspace";

const COMPOSE = `services:
  main:
    privileged: true
    volumes: ["./data:/data"]
    user: "\${CPUS:-1000}"
  other:
    build: { context: .., additional_contexts: { more: ../tests } }
`;

it("needs consent for privileges, mounts and builds that reach the host", async () => {
  const root = tempFolder(taskFiles("a", { "environment/docker-compose.yaml": COMPOSE }));
  const task = await loadTask(path.join(root, "a"));
  const check = (hostAccess: boolean) =>
    requireConsentToTask(task, {
      consent: { variables: [], hostAccess },
      variables: {},
      isLocal: true,
    });
  await expect(check(false)).rejects.toThrow(
    /privileged.*a mount of.*a build from.*build\.additional_contexts.*a value from CPUS/,
  );
  expect(Object.keys((await check(true))!.services)).toEqual(["main", "other"]);
});
