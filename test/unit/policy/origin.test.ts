import path from "node:path";
import { expect, it } from "vitest";
import { selectorOf } from "../../../extension/core/runs/rates/choose-policy";
import {
  openPolicy,
  policyOrDefault,
  typedPolicy,
} from "../../../extension/core/use-cases/policies";
import { Workspace } from "../../../extension/core/workspace/workspace";
import { stored, typed } from "../../support/specs";
import { tempFolder } from "../../support/workspace";

it.each([
  "command:true",
  "model:command:true",
  "command:true [max-steps=3]",
  "skills+command:true",
])("starts %s only for the user, though the settings name it as the default", async (text) => {
  const root = tempFolder({
    "envwright.toml": `[run]\npolicy = "${text}"`,
    "skills/look.md": "# Look first\n\nList the files.\n",
  });
  const workspace = await Workspace.open(root);
  const open = (given?: string) =>
    openPolicy(policyOrDefault(workspace, typedPolicy(given)), workspace);
  await expect(open()).rejects.toMatchObject({ failure: { code: "command-from-file" } });
  expect((await open(text)).identity.kind).toBe("model");
});

it("finds a typed file from the current folder, and a stored one only inside the workspace", async () => {
  const top = tempFolder({
    "w/envwright.toml": "",
    "w/sub/ls.json": '["ls"]',
    "outside.json": '["ls"]',
  });
  const workspace = await Workspace.find(path.join(top, "w/sub"));
  const nameOf = async (spec: ReturnType<typeof typed>) =>
    (await openPolicy(spec, workspace)).identity.name;
  expect(await nameOf(typed("replay:ls.json"))).toBe("replay:sub/ls.json");
  expect(await selectorOf("replay:ls.json", workspace)).toBe("replay:sub/ls.json");
  expect(await nameOf(stored("replay:sub/ls.json"))).toBe("replay:sub/ls.json");
  expect(await nameOf(typed("replay:../../outside.json"))).toBe("replay:../outside.json");
  await expect(nameOf(stored("replay:../outside.json"))).rejects.toMatchObject({
    failure: { code: "path-leaves-folder" },
  });
});
