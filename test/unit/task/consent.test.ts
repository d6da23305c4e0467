import { afterEach, expect, test, vi } from "vitest";
import { resolveVariables } from "../../../extension/core/sandbox/consent";
import { hostAccessOf } from "../../../extension/core/sandbox/docker/compose-access";
import type { ComposeService } from "../../../extension/core/sandbox/docker/compose-model";

afterEach(() => void vi.unstubAllEnvs());

function resolved(value: string, variables: string[]): string | undefined {
  vi.stubEnv("EXAMPLE_SET", "host");
  vi.stubEnv("EXAMPLE_UNSET", undefined);
  return resolveVariables({ A: value }, { variables, hostAccess: true }).A;
}

test.each([
  ["${EXAMPLE_SET}", ["EXAMPLE_SET"], "host"],
  ["${EXAMPLE_SET:-default}", ["EXAMPLE_SET"], "host"],
  ["${EXAMPLE_SET:-default}", [], "default"],
  ["${EXAMPLE_UNSET:-}", ["EXAMPLE_UNSET"], ""],
  ["a-${EXAMPLE_SET}", ["EXAMPLE_SET"], "a-${EXAMPLE_SET}"],
  ["$EXAMPLE_SET", ["EXAMPLE_SET"], "$EXAMPLE_SET"],
])("%s, with consent to %j, is %j", (value, allowed, expected) => {
  expect(resolved(value, allowed)).toBe(expected);
});

test("a variable without a default needs consent by name, and a value", () => {
  expect(() => resolved("${EXAMPLE_SET}", ["OTHER"])).toThrow("asks for the host variable");
  expect(() => resolved("${EXAMPLE_UNSET}", ["EXAMPLE_UNSET"])).toThrow("is not set");
});

const mount = (source: string, read_only: boolean): ComposeService => ({
  volumes: [{ type: "bind", source, target: "/data", read_only }],
});

test.each<[ComposeService, string[]]>([
  [{ image: "a", ports: [{}], privileged: false, network_mode: "service:db" }, []],
  [mount("/task/environment/data", true), []],
  [mount("/task/environment/data", false), ["a mount of /task/environment/data"]],
  [mount("/task/tests", true), ["a mount of /task/tests"]],
  [{ cap_add: ["NET_ADMIN"], pid: "host" }, ["cap_add", "pid: host"]],
  [{ key_of_a_later_compose: 1 }, ["key_of_a_later_compose"]],
])("the service %j needs consent for %j", (main, expected) => {
  const model = { services: { main }, networks: {}, volumes: {}, secrets: {}, configs: {} };
  expect(hostAccessOf(model, "/task/environment")).toEqual(
    expected.map((access) => `${access} (service main)`),
  );
});
