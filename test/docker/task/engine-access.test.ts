import { execFileSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import Docker from "dockerode";
import { afterEach, describe, expect, test, vi } from "vitest";
import { connect } from "../../../extension/core/sandbox/docker/connection";
import { type ProgressEvent, silentOperation } from "../../../extension/core/util/operation";
import { useDockerConfig } from "../../support/docker-config";
import { failureOf, runtimeWithTask, startEpisode } from "../../support/episode";
import { FOREIGN_ARCHITECTURE, NATIVE_ARCHITECTURE, privateRegistry } from "../../support/registry";
import { BASE_IMAGE, type Files, tempFolder } from "../../support/workspace";

afterEach(() => void vi.unstubAllEnvs());

async function prepare(files: Files, report: (event: ProgressEvent) => void = () => undefined) {
  const { runtime, task } = await runtimeWithTask(files);
  return runtime.prepare(task, { ...silentOperation(), report });
}

describe("a private registry", () => {
  const LOGIN = "ann:pass:word";
  const auth = Buffer.from(LOGIN).toString("base64");
  const prebuilt = (image: string): Files => ({
    "task.toml": `[environment]\ndocker_image = "${image}"\n`,
  });

  test("gives a prebuilt image after docker login, and not before", async () => {
    const { host, image } = await privateRegistry(LOGIN);
    useDockerConfig({});
    expect(await failureOf(prepare(prebuilt(image)))).toMatchObject({
      code: "image-missing",
      remedy: expect.stringContaining("docker login"),
    });
    useDockerConfig({ auths: { [host]: { auth } } });
    expect((await prepare(prebuilt(image))).blueprint.imageId).toMatch(/^sha256:/);
  });

  test("gives FROM and COPY --from each its own login, from a helper or the file", async () => {
    const [base, other] = [await privateRegistry("bob:helped"), await privateRegistry(LOGIN)];
    const helpers = tempFolder({
      "docker-credential-test": `#!/bin/sh\n[ "$1 $(cat)" = "get ${base.host}" ] && echo '{"Username":"bob","Secret":"helped"}'\n`,
    });
    fs.chmodSync(path.join(helpers, "docker-credential-test"), 0o755);
    vi.stubEnv("PATH", `${helpers}${path.delimiter}${process.env.PATH}`);
    useDockerConfig({ credsStore: "test", auths: { [`http://${other.host}/v2/`]: { auth } } });
    const { run } = await startEpisode({
      "environment/Dockerfile": `FROM ${base.image} AS data\nFROM ${BASE_IMAGE}\nCOPY --from=data /secret /a\nCOPY --from=${other.image} /secret /b\n`,
    });
    expect((await run("cat /a /b")).output).toBe(base.secret + other.secret);
    expect([[...base.loginsSeen], [...other.loginsSeen]]).toEqual([["bob:helped"], [LOGIN]]);
  });

  test("gives a base that a Compose build argument names", async () => {
    const { host, image } = await privateRegistry(LOGIN);
    useDockerConfig({ auths: { [host]: { auth } } });
    const prepared = await prepare({
      "environment/Dockerfile": `ARG DATA=scratch\nFROM $DATA AS data\nFROM ${BASE_IMAGE}\nCOPY --from=data /secret /\n`,
      "environment/docker-compose.yaml": `services:\n  main:\n    build: { args: { DATA: "${image}" } }\n`,
    });
    expect(prepared.blueprint.imageId).toMatch(/^sha256:/);
  });
});

describe("DOCKER_DEFAULT_PLATFORM", () => {
  test.each<[string, (image: string) => Files]>([
    ["a prebuilt image", (image) => ({ "task.toml": `environment.docker_image = "${image}"\n` })],
    ["a build", (image) => ({ "environment/Dockerfile": `FROM ${image}\nENV A=1\n` })],
    ["a build with no base", () => ({ "environment/Dockerfile": "FROM scratch\nCOPY . /\n" })],
    [
      "a Compose service",
      (image) => ({
        "environment/Dockerfile": `FROM ${image}\nENV A=1\n`,
        "environment/docker-compose.yaml": "services:\n  main: {}\n",
      }),
    ],
  ])("chooses the platform of %s, though the engine has another", async (_, filesFor) => {
    const { host, image } = await privateRegistry("ann:word");
    useDockerConfig({ auths: { [host]: { auth: btoa("ann:word") } } });
    for (const architecture of [NATIVE_ARCHITECTURE, FOREIGN_ARCHITECTURE]) {
      vi.stubEnv("DOCKER_DEFAULT_PLATFORM", `linux/${architecture}`);
      const { imageId } = (await prepare(filesFor(image))).blueprint;
      expect((await new Docker().getImage(imageId).inspect()).Architecture).toBe(architecture);
    }
  });

  test("yields to a service's own platform, and retires a verdict on another", async () => {
    vi.stubEnv("DOCKER_DEFAULT_PLATFORM", `linux/${FOREIGN_ARCHITECTURE}`);
    const { run } = await startEpisode({
      "environment/docker-compose.yaml": `services:\n  main:\n    platform: linux/${NATIVE_ARCHITECTURE}\n    network_mode: none\n`,
    });
    expect((await run("pwd")).output).toBe("/app\n");
    const { runtime } = await runtimeWithTask();
    expect(await runtime.provider.imageId(BASE_IMAGE)).toBeUndefined();
    vi.stubEnv("DOCKER_DEFAULT_PLATFORM", `linux/${NATIVE_ARCHITECTURE}`);
    expect(await runtime.provider.imageId(BASE_IMAGE)).toMatch(/^sha256:/);
    expect((await (await startEpisode()).run("pwd")).output).toBe("/app\n");
  });
});

describe("a Docker context", () => {
  const docker = (...args: string[]) =>
    execFileSync("docker", args, { stdio: "pipe" }).toString().trim();

  /** Makes two contexts: "tested" for the engine of this run, and "dead" for a socket that is not there. */
  async function createContexts() {
    const hosts = {
      tested: (await connect()).address,
      dead: `unix://${os.tmpdir()}/envwright-no-engine.sock`,
    };
    useDockerConfig({});
    for (const [name, host] of Object.entries(hosts))
      docker("context", "create", name, "--docker", `host=${host}`);
    vi.stubEnv("DOCKER_HOST", undefined);
    vi.stubEnv("DOCKER_CONTEXT", undefined);
    return hosts;
  }

  /** Checked before anything connects, so that a fault here reaches no other engine. */
  async function expectAddress(expected: string): Promise<void> {
    expect(docker("context", "inspect", "--format", "{{.Endpoints.docker.Host}}")).toBe(expected);
    expect((await connect()).address).toBe(expected);
  }

  test("is chosen as the docker command chooses it, and serves Compose too", async () => {
    const { tested, dead } = await createContexts();
    docker("context", "use", "dead");
    await expectAddress(dead);
    expect(await failureOf(prepare({}))).toMatchObject({
      code: "no-engine",
      message: expect.stringContaining(dead),
    });

    vi.stubEnv("DOCKER_CONTEXT", "tested");
    await expectAddress(tested);
    const { environment, run } = await startEpisode({
      "environment/docker-compose.yaml": "services:\n  main:\n    network_mode: none\n",
    });
    expect((await run("pwd")).output).toBe("/app\n");
    await environment.close();

    vi.stubEnv("DOCKER_HOST", dead);
    await expectAddress(dead);
  });

  test("that does not exist is named", async () => {
    await createContexts();
    vi.stubEnv("DOCKER_CONTEXT", "gone");
    expect((await failureOf(connect())).message).toContain('"gone" does not exist');
  });
});

describe("what Docker does not give", () => {
  test("is noted", async () => {
    const notes: string[] = [];
    await prepare(
      {
        "task.toml": '[environment]\nstorage = "10G"\ncpus = 4096\n',
        "environment/docker-compose.yaml": 'services:\n  main:\n    ports: ["8000:8000"]\n',
      },
      (event) => event.type === "note" && notes.push(event.message),
    );
    for (const named of ["storage_mb", "more CPUs", "ports are not published"])
      expect(notes).toContainEqual(expect.stringContaining(named));
  });

  test.each<Files>([
    { "task.toml": "[verifier.environment]\ngpus = 1\n" },
    {
      "environment/docker-compose.yaml":
        "services:\n  main:\n    deploy: { resources: { reservations: { devices: [{ capabilities: [gpu] }] } } }\n",
    },
  ])("is refused where it is a GPU: %j", async (files) => {
    expect(await failureOf(prepare(files))).toMatchObject({
      code: "unsupported",
      message: expect.stringContaining("GPU"),
    });
  });

  test("does not include a limit of task.toml beside one of Compose", async () => {
    const { run } = await startEpisode({
      "task.toml": "[environment]\nmemory_mb = 256\ncpus = 1\n",
      "environment/docker-compose.yaml":
        "services:\n  main:\n    network_mode: none\n    deploy: { resources: { limits: { cpus: '0.5' } } }\n",
    });
    const limits = await run(
      "cd /sys/fs/cgroup; cat memory.max cpu.max memory/*y.limit_in_bytes cpu/*quota_us 2>&-",
    );
    expect(limits.output).toMatch(/^268435456\n50000\b/);
  });
});
