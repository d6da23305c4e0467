// A real Kubernetes of one node, with a registry, for the interop tests. It leaves the machine's
// network and mounts as they are, and ends with the process that started it.
import { spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { ScriptError } from "../lib/errors.mjs";
import { replaceFile } from "../lib/files.mjs";
import { logTail } from "../lib/processes.mjs";
import { capture, succeeds } from "../lib/programs.mjs";
import { relay } from "./relay.mjs";
import { CERTIFICATE, KEY, kubeconfigText, settingsFiles } from "./settings.mjs";
import { BUSYBOX, ensureClusterTools, KUBECTL, toolEnvironment } from "./tools.mjs";

const START_TIMEOUT_MS = 240_000;
const NAMESPACES = ["--net", "--mount", "--pid", "--fork", "--kill-child", "--mount-proc"];

/** @param {string} state */
function makeCertificate(state) {
  const request = `req -x509 -newkey rsa:2048 -nodes -days 2 -subj /CN=test
    -addext subjectAltName=IP:127.0.0.1 -keyout ${KEY} -out ${CERTIFICATE}`;
  return capture("openssl", request.split(/\s+/), { cwd: state, env: toolEnvironment() });
}

/** Every pod has a container that only holds its namespaces. @param {string} state @param {string} image */
async function pushPauseImage(state, image) {
  const archive = path.join(state, "pause.tar");
  await capture("tar", ["-cf", archive, "-C", path.dirname(BUSYBOX), "busybox"]);
  await capture("docker", ["import", '--change=CMD ["/busybox", "sleep", "1d"]', archive, image]);
  await capture("docker", ["push", image]);
}

/** @param {string} registry */
async function removeLocalTags(registry) {
  const listing = await capture("docker", ["image", "ls", "--format={{.Repository}}:{{.Tag}}"]);
  const tags = listing.split("\n").filter((tag) => tag.startsWith(`${registry}/`));
  if (tags.length) await succeeds(capture("docker", ["image", "rm", ...tags]));
}

/** The Docker engine of this process's environment must be on this machine. */
export async function startCluster() {
  await ensureClusterTools();
  const state = fs.mkdtempSync(path.join(os.tmpdir(), "envwright-cluster-"));
  const open = (/** @type {string} */ socket) =>
    relay({ host: "127.0.0.1", port: 0 }, { path: path.join(state, socket) });
  const [api, images] = [await open("api.sock"), await open("registry.sock")];
  const [registry, token] = [`127.0.0.1:${images.port}`, randomBytes(16).toString("hex")];
  const files = {
    ...settingsFiles({ state, token, registry }),
    kubeconfig: kubeconfigText({ state, port: api.port, token }),
  };
  for (const [name, text] of Object.entries(files)) replaceFile(path.join(state, name), text);
  await makeCertificate(state);

  const script = path.join(import.meta.dirname, "node.mjs");
  const node = spawn("unshare", [...NAMESPACES, process.execPath, script, String(images.port)], {
    cwd: state,
    env: toolEnvironment(),
    stdio: ["pipe", "inherit", "inherit"],
  });
  const ended = once(node, "close");
  const kubectl = (/** @type {string[]} */ ...args) =>
    capture(KUBECTL, [`--kubeconfig=${state}/kubeconfig`, `--cache-dir=${state}/cache`, ...args]);

  /** @param {string} program @param {() => Promise<unknown>} probe */
  async function until(program, probe) {
    for (const deadline = Date.now() + START_TIMEOUT_MS; !(await succeeds(probe()));) {
      if (node.exitCode !== null || Date.now() > deadline)
        throw new ScriptError(`${program} did not start.\n${logTail(`${state}/${program}.log`)}`);
      await sleep(1000);
    }
  }

  async function stop() {
    node.stdin.end();
    await ended;
    for (const each of [api, images]) each.close();
    fs.rmSync(state, { recursive: true, force: true });
    await removeLocalTags(registry);
  }

  try {
    await until("kube-apiserver", () => kubectl("get", "--raw=/readyz", "--request-timeout=10s"));
    await pushPauseImage(state, `${registry}/pause`);
    await until("kubelet", () => kubectl("wait", "--for=condition=Ready", "node/test"));
    await until("kube-controller-manager", () => kubectl("get", "serviceaccount/default"));
  } catch (error) {
    await stop();
    throw error;
  }
  return {
    registry,
    /** As the administrator. */
    kubectl,
    /** Drops the open connections to the API. */
    cutConnections: api.cut,
    /** @param {{ token: string, namespace: string }} user */
    kubeconfigFor: (user) => kubeconfigText({ state, port: api.port, ...user }),
    stop,
  };
}
