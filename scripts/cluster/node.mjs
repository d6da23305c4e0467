// The first process of the test cluster's own network, mount and process namespaces. When its
// input closes it ends, and the kernel takes the whole cluster with it.
import { execFileSync, spawn } from "node:child_process";
import fs from "node:fs";
import { relay } from "./relay.mjs";
import { API_SERVICE_IP, CERTIFICATE, KEY, NODE_IP } from "./settings.mjs";
import { BUSYBOX } from "./tools.mjs";

/** The kubelet writes these for the whole machine unless it finds them set, so it is shown copies. */
const KERNEL_SETTINGS = {
  "kernel/panic": 10,
  "kernel/panic_on_oops": 1,
  "kernel/keys/root_maxkeys": 1_000_000,
  "kernel/keys/root_maxbytes": 25_000_000,
  "vm/overcommit_memory": 1,
  "vm/panic_on_oom": 0,
};

const CLIENT = "--kubeconfig=inner.kubeconfig";

const PROGRAMS = [
  "docker-registry serve registry.json",
  "etcd --data-dir=/var/lib/etcd",
  "containerd --config=containerd.toml",
  `kube-apiserver --etcd-servers=http://127.0.0.1:2379 --secure-port=443 --advertise-address=${NODE_IP}
    --service-cluster-ip-range=${API_SERVICE_IP}/24 --watch-cache=false
    --tls-cert-file=${CERTIFICATE} --tls-private-key-file=${KEY}
    --token-auth-file=tokens.csv --authorization-mode=RBAC --service-account-issuer=test
    --service-account-key-file=${KEY} --service-account-signing-key-file=${KEY}
    --kubelet-client-certificate=${CERTIFICATE} --kubelet-client-key=${KEY}
    --kubelet-preferred-address-types=InternalIP`,
  `kube-scheduler ${CLIENT} --leader-elect=false --secure-port=0`,
  `kube-controller-manager ${CLIENT} --leader-elect=false --secure-port=0
    --flex-volume-plugin-dir=/var/lib/volume-plugins`,
  `kubelet ${CLIENT} --config=kubelet.json --node-ip=${NODE_IP} --hostname-override=test
    --volume-plugin-dir=/var/lib/volume-plugins`,
];

/** @param {string} command */
const busybox = (command) => execFileSync(BUSYBOX, command.split(" "));

function isolate() {
  if (process.pid !== 1) throw new Error("This would change the machine. Use startCluster().");
  for (const folder of ["/run", "/var/lib", "/var/log"]) busybox(`mount -t tmpfs tmpfs ${folder}`);
  for (const [name, value] of Object.entries(KERNEL_SETTINGS)) {
    const copy = `/run/${name.replaceAll("/", ".")}`;
    fs.writeFileSync(copy, `${value}\n`);
    busybox(`mount -o bind ${copy} /proc/sys/${name}`);
  }
  busybox("ip link set lo up");
  busybox("ip link add node type bridge");
  // With no proxy for services, the node itself answers at the API's.
  for (const address of [NODE_IP, API_SERVICE_IP]) busybox(`ip addr add ${address}/24 dev node`);
  busybox("ip link set node up");
  busybox("ip route add default dev node");
}

/** Each waits for another in its own way, and some by ending. @param {string} command */
function keepRunning(command) {
  const [program = "", ...args] = command.split(/\s+/);
  const log = fs.openSync(`${program}.log`, "a");
  spawn(program, args, { stdio: ["ignore", log, log] }).on("exit", () => {
    fs.closeSync(log);
    setTimeout(keepRunning, 1000, command);
  });
}

isolate();
await relay({ path: "api.sock" }, { host: "127.0.0.1", port: 443 });
await relay({ host: "127.0.0.1", port: Number(process.argv[2]) }, { path: "registry.sock" });
PROGRAMS.forEach(keepRunning);
process.stdin.resume().on("close", () => process.exit());
