// The client for a cluster's API, as the user's kubeconfig describes it.
import http from "node:http";
import https from "node:https";
import { createRequire } from "node:module";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import type { KubeConfig } from "@kubernetes/client-node";
import type { WebSocket } from "ws";
import * as z from "zod";
import { bundledFile } from "../../files/bundle";
import { EnvwrightError, messageOf, systemCode } from "../../errors/errors";
import type { Settings } from "../../workspace/settings";
import { shorten } from "../../util/text";

export type ClusterSettings = Settings["kubernetes"];

const ANSWER_TIMEOUT_MS = 30_000;
const RETRY_AFTER_MS = [200, 1000, 3000];
const EXEC_PROTOCOLS = ["v5.channel.k8s.io", "v4.channel.k8s.io"];

/** The default that the client library uses when it finds no kubeconfig. */
const NO_CLUSTER = "http://localhost:8080";

const statusSchema = z.object({ message: z.string() });

/** An error status from the API. */
export class Refusal extends EnvwrightError {
  constructor(
    readonly status: number,
    readonly reason: string,
  ) {
    const remedies: Record<number, string> = {
      401: "Log in to the cluster again.",
      403: "Ask the cluster's administrator. Envwright's manual lists what it needs, under Kubernetes.",
    };
    const remedy = remedies[status] ?? "Check [kubernetes] in envwright.toml, and the cluster.";
    super("engine-refused", `Kubernetes refused: ${reason.replace(/\.$/, "")}.`, remedy);
  }
}

export function isRefusal(error: unknown, ...statuses: number[]): error is Refusal {
  return error instanceof Refusal && statuses.includes(error.status);
}

/** Gives `undefined` where the API answers with this status. */
export function unlessRefused<T>(status: number, call: Promise<T>): Promise<T | undefined> {
  return call.catch((error: unknown) => {
    if (isRefusal(error, status)) return undefined;
    throw error;
  });
}

export class Cluster {
  readonly address: string;
  readonly namespace: string;
  private readonly config: KubeConfig;

  /** Reads the kubeconfig, and connects to nothing. */
  constructor(readonly settings: ClusterSettings) {
    this.config = loadKubeconfig(settings.context);
    const context = this.config.getContextObject(this.config.currentContext);
    this.address = this.config.getCurrentCluster()?.server.replace(/\/$/, "") ?? "";
    this.namespace = settings.namespace ?? context?.namespace?.trim() ?? "default";
  }

  get pods(): string {
    return `/api/v1/namespaces/${this.namespace}/pods`;
  }

  /** Retries after a passing fault, so a POST may conflict with its own first try. */
  async request(method: string, path: string, body?: object): Promise<unknown> {
    for (const delay of RETRY_AFTER_MS) {
      try {
        return await this.requestOnce(method, path, body);
      } catch (error) {
        if (error instanceof Refusal && error.status !== 429 && error.status < 500) throw error;
        await sleep(delay);
      }
    }
    return this.requestOnce(method, path, body);
  }

  /** `listen` gets the socket before it opens, so that no message is missed. */
  async connect<T>(path: string, listen: (socket: WebSocket) => T): Promise<T> {
    const { WebSocket } = await import("ws");
    const options = { ...(await this.credentials()), handshakeTimeout: ANSWER_TIMEOUT_MS };
    const url = this.address.replace(/^http/, "ws") + path;
    const socket = new WebSocket(url, EXEC_PROTOCOLS, options);
    return new Promise((resolve, reject) => {
      const listener = listen(socket);
      socket
        .on("open", () => resolve(listener))
        .on("error", (error) => reject(this.unreachable(error)))
        .on("unexpected-response", (_, response) => {
          void refusalIn(response)
            .then(reject)
            .finally(() => socket.terminate());
        });
    });
  }

  private async requestOnce(method: string, path: string, body?: object): Promise<unknown> {
    const options = await this.credentials();
    const type = method === "PATCH" ? "application/merge-patch+json" : "application/json";
    const headers = Object.assign({ "content-type": type }, options.headers);
    const signal = AbortSignal.timeout(ANSWER_TIMEOUT_MS);
    try {
      const response = await new Promise<http.IncomingMessage>((resolve, reject) => {
        (this.address.startsWith("https:") ? https : http)
          .request(this.address + path, { ...options, method, headers, signal }, resolve)
          .on("error", reject)
          .end(body && JSON.stringify(body));
      });
      if ((response.statusCode ?? 0) >= 300) throw await refusalIn(response);
      return JSON.parse(await text(response));
    } catch (error) {
      if (error instanceof Refusal) throw error;
      throw this.unreachable(signal.aborted ? new Error("it stayed silent") : error);
    }
  }

  /** Asked for each time, since tokens expire. */
  private async credentials(): Promise<https.RequestOptions> {
    const options: https.RequestOptions = {};
    await this.config.applyToHTTPSOptions(options).catch((error: unknown) => {
      throw new Refusal(
        401,
        `the kubeconfig gave no login (${shorten(messageOf(error).trim(), 300)})`,
      );
    });
    return options;
  }

  private unreachable(error: unknown): EnvwrightError {
    return new EnvwrightError(
      "no-engine",
      `No Kubernetes cluster answers at ${this.address} (${systemCode(error) ?? messageOf(error)}).`,
      'Check your connection, as with "kubectl get pods".',
    );
  }
}

async function refusalIn(response: http.IncomingMessage): Promise<Refusal> {
  const body = await text(response).catch(() => "");
  const { statusCode = 0, statusMessage = "" } = response;
  try {
    return new Refusal(statusCode, statusSchema.parse(JSON.parse(body)).message);
  } catch {
    return new Refusal(statusCode, shorten(body.trim(), 300) || statusMessage);
  }
}

function loadKubeconfig(context: string | undefined): KubeConfig {
  const bundle = bundledFile("kubeconfig.lazy.js");
  const { KubeConfig } = createRequire(bundle)(bundle) as typeof import("./kubeconfig.lazy");
  const config = new KubeConfig();
  const fault = (message: string): EnvwrightError =>
    new EnvwrightError(
      "no-engine",
      message,
      'Point KUBECONFIG at your cluster\'s file. "kubectl config get-contexts" lists what kubernetes.context may name.',
    );
  try {
    config.loadFromDefault();
  } catch (error) {
    // Only the first line: a YAML error goes on to quote the file, which holds secrets.
    throw fault(`The kubeconfig cannot be read: ${messageOf(error).split("\n")[0] ?? ""}.`);
  }
  if (config.currentContext === "loaded-context" && config.clusters[0]?.server === NO_CLUSTER) {
    throw fault("There is no kubeconfig.");
  }
  if (context) config.setCurrentContext(context);
  if (config.getCurrentCluster()) return config;
  throw fault(
    config.currentContext
      ? `The kubeconfig has no cluster for the context "${config.currentContext}".`
      : "The kubeconfig has no current context.",
  );
}
