import path from "node:path";
import { EnvwrightError } from "../../workspace/errors";
import { isInside, toPosix } from "../../workspace/files";
import { once, type Operation, timerMs } from "../../workspace/operation";
import type { Settings } from "../../workspace/settings";
import { subtree } from "../../workspace/tree";
import { consentNeeded } from "../consent";
import {
  type Blueprint,
  type EngineInfo,
  MAIN_SERVICE,
  type SandboxProvider,
  type SandboxSpec,
} from "../sandbox";
import { unsupported } from "../unsupported";
import { buildImage, type BuildRequest } from "./build";
import { composeBlueprint } from "./compose";
import { hostAccessOf } from "./compose-access";
import { COMPOSE_FILE, type ComposeService, MAIN_IMAGE, readComposeModel } from "./compose-model";
import { explain } from "./connection";
import { type Engine, openEngine, requireAlive } from "./engine";
import { localImageId, requireImage } from "./pull";
import { type PushedImage, pushImage } from "./push";
import { clean } from "./removal";
import { declareShortfalls } from "./shortfalls";
import { type ImageFacts, singleBlueprint } from "./single";

export class DockerProvider implements SandboxProvider {
  private readonly engine: () => Promise<Engine>;

  constructor(
    private readonly settings: Settings["docker"],
    publicNetwork = "bridge",
  ) {
    this.engine = once(() => openEngine(publicNetwork));
  }

  async describe(): Promise<EngineInfo> {
    const engine = await this.engine();
    await requireAlive(engine);
    const { version, address, publicNetwork } = engine;
    return { name: "Docker", version, address, hasNetwork: publicNetwork !== undefined };
  }

  imageId(reference: string): Promise<string | undefined> {
    return this.withEngine((engine) => localImageId(engine, reference));
  }

  clean(options: { images: boolean }): Promise<string[]> {
    return this.withEngine(({ docker }) => clean(docker, options));
  }

  build(spec: SandboxSpec, operation: Operation): Promise<Blueprint> {
    return this.inBuildTime(spec, operation, async (engine, timed) => {
      const hasCompose = spec.context.entries.some((entry) => entry.path === COMPOSE_FILE);
      if (hasCompose) return this.buildProject(engine, spec, timed);
      declareShortfalls(engine, spec, [], operation);
      const image = await this.mainImage(engine, spec, timed);
      return singleBlueprint(engine, spec, await factsOf(engine, spec, image));
    });
  }

  /** Builds the main image for another engine. The push does not count as build time. */
  async buildAndPush(
    spec: SandboxSpec,
    repository: string,
    operation: Operation,
  ): Promise<PushedImage> {
    const facts = await this.inBuildTime(spec, operation, async (engine, timed) =>
      factsOf(engine, spec, await this.mainImage(engine, spec, timed)),
    );
    return this.withEngine((engine) => pushImage(engine, facts, repository, operation));
  }

  private inBuildTime<T>(
    spec: SandboxSpec,
    operation: Operation,
    work: (engine: Engine, timed: Operation) => Promise<T>,
  ): Promise<T> {
    const limit = spec.config.build_timeout_sec;
    const timeout = AbortSignal.timeout(timerMs(limit));
    const timed = { ...operation, signal: AbortSignal.any([operation.signal, timeout]) };
    return this.withEngine(async (engine) => {
      try {
        return await work(engine, timed);
      } catch (error) {
        operation.signal.throwIfAborted();
        if (!timeout.aborted) throw error;
        throw new EnvwrightError(
          "build-timeout",
          `The build did not finish in ${limit} s.`,
          "Raise environment.build_timeout_sec, or move slow steps into a base image.",
          { file: "task.toml" },
        );
      }
    });
  }

  private mainImage(engine: Engine, spec: SandboxSpec, operation: Operation): Promise<string> {
    const reference = spec.config.docker_image;
    if (reference)
      return requireImage(engine, { reference, place: { file: "task.toml" } }, operation);
    const { relative: folder, entries } = spec.context;
    return buildImage(engine, { folder, entries, network: this.buildNetwork(engine) }, operation);
  }

  private async buildProject(
    engine: Engine,
    spec: SandboxSpec,
    operation: Operation,
  ): Promise<Blueprint> {
    const file = `${spec.context.relative}/${COMPOSE_FILE}`;
    if (engine.publicNetwork && new Set(spec.networkModes).size > 1) {
      throw unsupported(
        "Compose services whose network changes between phases",
        "Give all phases the same network_mode.",
      );
    }
    const model = await readComposeModel(spec);
    declareShortfalls(engine, spec, Object.values(model.services), operation);
    const access = spec.consent.hostAccess ? [] : hostAccessOf(model, spec.context.absolute);
    if (access.length) {
      throw consentNeeded(`The task asks for ${access.join(", ")}.`, "--allow-host-access", file);
    }
    const images = new Map<string, string>();
    for (const [name, service] of Object.entries(model.services)) {
      images.set(name, await this.serviceImage(engine, spec, service, operation));
    }
    const main = model.services[MAIN_SERVICE];
    const facts = await factsOf(engine, spec, images.get(MAIN_SERVICE) ?? "", main);
    return composeBlueprint(engine, spec, { model, images, facts });
  }

  private serviceImage(
    engine: Engine,
    spec: SandboxSpec,
    { build, image: reference = MAIN_IMAGE }: ComposeService,
    operation: Operation,
  ): Promise<string> {
    const { absolute, relative, entries } = spec.context;
    const place = { file: `${relative}/${COMPOSE_FILE}` };
    if (!build && reference === MAIN_IMAGE) return this.mainImage(engine, spec, operation);
    if (!build) return requireImage(engine, { reference, place }, operation);
    if (!path.isAbsolute(build.context) || !isInside(absolute, build.context)) {
      const remedy = `Keep every build context inside ${relative}/.`;
      throw unsupported(`a build from ${build.context}`, remedy, place.file);
    }
    const inner = toPosix(path.relative(absolute, build.context));
    const request: BuildRequest = {
      folder: path.posix.join(relative, inner),
      entries: inner ? subtree(entries, inner) : entries,
      dockerfile:
        build.dockerfile &&
        toPosix(path.relative(build.context, path.resolve(build.context, build.dockerfile))),
      args: build.args,
      target: build.target,
      network: this.buildNetwork(engine),
    };
    return buildImage(engine, request, operation);
  }

  private buildNetwork(engine: Engine): BuildRequest["network"] {
    const chosen = this.settings.build_network;
    if (chosen !== "auto") return chosen;
    return engine.publicNetwork ? "default" : "host";
  }

  private async withEngine<T>(work: (engine: Engine) => Promise<T>): Promise<T> {
    const engine = await this.engine();
    try {
      return await work(engine);
    } catch (error) {
      throw explain(error, engine.address);
    }
  }
}

async function factsOf(
  engine: Engine,
  spec: SandboxSpec,
  image: string,
  service?: ComposeService,
): Promise<ImageFacts> {
  const { Id, Config } = await engine.docker.getImage(image).inspect();
  return {
    imageId: Id,
    user: service?.user ?? (Config.User || "root"),
    workdir: spec.config.workdir ?? service?.working_dir ?? (Config.WorkingDir || "/"),
    forcedOffline: !engine.publicNetwork && spec.networkModes.includes("public"),
  };
}
