// The files that describe the test cluster. They lie in its state folder, where its programs run.
import path from "node:path";
import { CNI_PLUGINS } from "./tools.mjs";

/** These exist only in the cluster's own network namespace. */
export const NODE_IP = "10.200.0.1";
export const API_SERVICE_IP = "10.202.0.1";

/** One certificate serves the API, lets it into the kubelet, and signs service accounts. */
export const CERTIFICATE = "cluster.crt";
export const KEY = "cluster.key";

/** @param {{ state: string, port: number, token: string, namespace?: string }} access */
export function kubeconfigText({ state, port, token, namespace }) {
  const cluster = {
    server: `https://127.0.0.1:${port}`,
    "certificate-authority": path.join(state, CERTIFICATE),
  };
  return JSON.stringify({
    apiVersion: "v1",
    kind: "Config",
    "current-context": "test",
    clusters: [{ name: "test", cluster }],
    users: [{ name: "test", user: { token } }],
    contexts: [{ name: "test", context: { cluster: "test", user: "test", namespace } }],
  });
}

/** @param {{ state: string, token: string, registry: string }} cluster */
export function settingsFiles({ state, token, registry }) {
  const bridge = { type: "bridge", bridge: "pods", isDefaultGateway: true };
  const ipam = { type: "host-local", subnet: "10.201.0.0/24" };
  return {
    "tokens.csv": `${token},admin,admin,system:masters\n`,
    "inner.kubeconfig": kubeconfigText({ state, port: 443, token }),
    "cni/pods.conflist": JSON.stringify({
      cniVersion: "1.0.0",
      name: "pods",
      plugins: [{ ...bridge, ipam }],
    }),
    "registry.json": JSON.stringify({
      version: "0.1",
      storage: { filesystem: { rootdirectory: "/var/lib/registry" } },
      http: { net: "unix", addr: path.join(state, "registry.sock") },
    }),
    "containerd.toml": `version = 2
[plugins."io.containerd.internal.v1.opt"]
path = "/var/lib/containerd-opt"
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "${registry}/pause"
restrict_oom_score_adj = true
cni = { bin_dir = "${CNI_PLUGINS}", conf_dir = "${state}/cni" }
`,
    "kubelet.json": JSON.stringify({
      apiVersion: "kubelet.config.k8s.io/v1beta1",
      kind: "KubeletConfiguration",
      authentication: { x509: { clientCAFile: CERTIFICATE }, webhook: { enabled: false } },
      authorization: { mode: "AlwaysAllow" },
      // The machine is not the kubelet's to manage.
      cgroupsPerQOS: false,
      enforceNodeAllocatable: [],
      makeIPTablesUtilChains: false,
      failSwapOn: false,
      oomScoreAdj: 0,
      imageGCHighThresholdPercent: 100,
      evictionHard: { "memory.available": "100Mi" },
      resolvConf: "",
    }),
  };
}
