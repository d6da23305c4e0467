// The programs that make up the test cluster.
import path from "node:path";
import { unpackPackages } from "../engine/apt.mjs";
import { withLock } from "../lib/claims.mjs";
import { findConda, installFromConda } from "../lib/conda.mjs";
import { debianVersionIfRoot } from "../lib/debian.mjs";
import { installOnce } from "../lib/install-once.mjs";
import { CACHE } from "../lib/paths.mjs";
import { withPathPrefix } from "../lib/programs.mjs";
import { interruption, say } from "../lib/script.mjs";

const HOME = path.join(CACHE, "cluster");
const TOOLS = path.join(HOME, "tools");
const CONDA_PREFIX = path.join(TOOLS, "conda");

export const BUSYBOX = path.join(TOOLS, "bin/busybox");
export const CNI_PLUGINS = path.join(CONDA_PREFIX, "lib/cni");
export const KUBECTL = path.join(CONDA_PREFIX, "bin/kubectl");

const PACKAGES = {
  debian: ["containerd", "runc", "docker-registry", "busybox-static"],
  conda: [
    ...["server", "node", "client"].map((part) => `kubernetes-${part}=1.34`),
    ...["etcd", "cni-plugins", "openssl"],
  ],
};

export function canRunCluster() {
  return debianVersionIfRoot() === "12" && findConda() !== undefined;
}

export function toolEnvironment() {
  const folders = ["conda/bin", "usr/bin", "usr/sbin"].map((folder) => path.join(TOOLS, folder));
  return withPathPrefix(process.env, ...folders);
}

async function install() {
  say(`Unpacking Kubernetes into ${TOOLS}. This happens once and takes a minute or two.`);
  await unpackPackages("bookworm", PACKAGES.debian, TOOLS);
  await installFromConda(CONDA_PREFIX, PACKAGES.conda);
}

export function ensureClusterTools() {
  return withLock(
    path.join(HOME, "lock"),
    () => installOnce(TOOLS, PACKAGES, install),
    interruption,
  );
}
