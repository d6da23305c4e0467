// For tests of what the private engine lacks: an engine with a bridge and a firewall, and an sshd.
// Each runs in namespaces of its own, so the machine's network and accounts stay as they are.
import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import net from "node:net";
import os from "node:os";
import path from "node:path";
import { withLock } from "../lib/claims.mjs";
import { readIfPresent, replaceFile } from "../lib/files.mjs";
import { installOnce } from "../lib/install-once.mjs";
import { identify, untilReady } from "../lib/processes.mjs";
import { capture, withPathPrefix } from "../lib/programs.mjs";
import { interruption, say } from "../lib/script.mjs";
import { unpackPackages } from "./apt.mjs";
import { clientEnvironment, HOME, TOOLS } from "./layout.mjs";
import { pingFailure } from "./ping.mjs";
import { ensureTools } from "./tools.mjs";

const SSH = path.join(HOME, "ssh");
const SSH_PACKAGES = ["openssh-server", "openssh-client", "libwrap0"];

export function ensureSpareTools() {
  const install = () => {
    say(`Unpacking OpenSSH from Debian's packages into ${SSH}`);
    return unpackPackages("bookworm", SSH_PACKAGES, SSH);
  };
  const ensureAll = () => ensureTools().then(() => installOnce(SSH, SSH_PACKAGES, install));
  return withLock(path.join(HOME, "lock"), ensureAll, interruption);
}

/**
 * Runs a daemon until `stop`, or until this process ends: the first process of its namespace only
 * waits for its input to close, and the kernel then ends the rest.
 * @param {string} name @param {string[]} namespaces @param {string} script
 * @param {{ state: string, isReady: () => boolean | Promise<boolean> }} options
 */
async function startApart(name, namespaces, script, { state, isReady }) {
  const log = path.join(state, "log");
  const flags = [...namespaces, "--mount", "--pid", "--fork", "--kill-child", "--mount-proc"];
  const child = spawn("unshare", [...flags, "sh", "-c", `(${script}) >log 2>&1 & read -r _`], {
    cwd: state,
    env: withPathPrefix(clientEnvironment(), path.join(TOOLS, "usr/sbin")),
    stdio: ["pipe", "inherit", "inherit"],
  });
  const ended = once(child, "close");
  async function stop() {
    child.stdin.end();
    await ended;
    fs.rmSync(state, { recursive: true, force: true });
  }
  try {
    await untilReady({ name, identity: identify(child.pid ?? 0) ?? "", log }, isReady);
  } catch (error) {
    await stop();
    throw error;
  }
  return stop;
}

const newState = () => fs.mkdtempSync(path.join(os.tmpdir(), "envwright-spare-"));

/**
 * An engine with Docker's usual settings but for `settings`, and no way out of its namespace.
 * @param {string} image is copied from the engine of this process's environment
 * @param {Record<string, unknown>} settings for daemon.json
 */
export async function startSpareEngine(image, settings = {}) {
  const state = newState();
  const host = `unix://${state}/docker.sock`;
  const folders = { "data-root": `${state}/data`, "exec-root": `${state}/run` };
  const config = { hosts: [host], group: "root", pidfile: `${state}/pid`, ...folders, ...settings };
  replaceFile(path.join(state, "daemon.json"), JSON.stringify(config));
  // With a /run of its own, it finds no other engine's containerd.
  const script = "mount -t tmpfs tmpfs /run && exec dockerd --config-file daemon.json";
  const isReady = async () => !(await pingFailure(host));
  const stop = await startApart("dockerd", ["--net"], script, { state, isReady });
  const copy = 'docker save "$1" | docker --host "$2" load';
  await capture("sh", ["-c", copy, "sh", image, host]).catch(
    async (/** @type {unknown} */ error) => {
      await stop();
      throw error;
    },
  );
  return { host, stop };
}

async function freePort() {
  const server = net.createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = /** @type {net.AddressInfo} */ (server.address());
  await once(server.close(), "close");
  return port;
}

/**
 * An sshd on loopback whose `docker` command uses `engine`. The folder `bin` has an `ssh` that
 * knows only this server's keys, and reads nothing of the user's.
 * @param {string} engine
 */
export async function startSshServer(engine) {
  const [state, port] = [newState(), await freePort()];
  for (const key of ["host", "user"]) {
    const keygen = ["-q", "-t", "ed25519", "-N", "", "-f", key];
    await capture(path.join(SSH, "usr/bin/ssh-keygen"), keygen, { cwd: state });
  }
  const client = [
    ...[`IdentityFile=${state}/user`, "IdentitiesOnly=yes", "IdentityAgent=none"],
    ...[`UserKnownHostsFile=${state}/known_hosts`, "GlobalKnownHostsFile=none"],
  ];
  const files = {
    "bin/ssh": `#!/bin/sh\nexec "${SSH}/usr/bin/ssh" -F none -o ${client.join(" -o ")} "$@"\n`,
    passwd: `root::0:0::${state}:/bin/sh\nsshd::65534:65534::/:/bin/false\n`,
    sshd_config: `ListenAddress 127.0.0.1:${port}
HostKey ${state}/host
AuthorizedKeysFile ${state}/user.pub
AuthenticationMethods publickey
StrictModes no
PidFile none
SetEnv DOCKER_HOST=${engine} PATH=${TOOLS}/usr/bin:/usr/bin:/bin
`,
  };
  for (const [name, text] of Object.entries(files))
    replaceFile(path.join(state, name), text, 0o700);
  const script = `mount --bind passwd /etc/passwd && mount -t tmpfs -o mode=755 tmpfs /run && mkdir /run/sshd &&
    LD_LIBRARY_PATH=$(echo "${SSH}"/usr/lib/*-linux-gnu*) exec "${SSH}/usr/sbin/sshd" -De -f "$PWD/sshd_config"`;
  const isReady = () => /Server listening/.test(readIfPresent(path.join(state, "log")) ?? "");
  return {
    address: `ssh://root@127.0.0.1:${port}`,
    bin: path.join(state, "bin"),
    /** Makes the client expect the server's key, another one, or none. @param {"host" | "user"} [key] */
    expectKey(key) {
      const line = key && `[127.0.0.1]:${port} ${fs.readFileSync(`${state}/${key}.pub`, "utf8")}`;
      replaceFile(path.join(state, "known_hosts"), line ?? "");
    },
    stop: await startApart("sshd", [], script, { state, isReady }),
  };
}
