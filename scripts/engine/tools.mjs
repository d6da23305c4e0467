// The programs that make up the private engine.
import fs from "node:fs";
import path from "node:path";
import { replaceFile } from "../lib/files.mjs";
import { installOnce } from "../lib/install-once.mjs";
import { say } from "../lib/script.mjs";
import { unpackPackages } from "./apt.mjs";
import { CLIENT_CONFIG, TOOLS } from "./layout.mjs";

const FIREWALL = [
  "iptables",
  "libip4tc2",
  "libip6tc2",
  "libmnl0",
  "libnetfilter-conntrack3",
  "libnfnetlink0",
  "libnftnl11",
  "libxtables12",
];

const PACKAGES_BY_SUITE = {
  // Debian 12's own Docker is too old for heredocs in a Dockerfile.
  trixie: ["docker.io", "docker-cli", "docker-buildx", "docker-compose"],
  bookworm: ["containerd", "runc", "tini", "mmdebstrap", ...FIREWALL],
};

// The engine calls iptables inside each container's network to set up DNS between services.
// Unpacked, it has to be told where its libraries are.
const IPTABLES_LAUNCHER = `#!/bin/sh
usr=$(dirname "$0")/..
for libraries in "$usr"/lib/*-linux-gnu*; do
  export LD_LIBRARY_PATH="$libraries" XTABLES_LIBDIR="$libraries/xtables"
done
exec "$usr/sbin/xtables-nft-multi" iptables "$@"
`;

export function ensureTools() {
  return installOnce(TOOLS, PACKAGES_BY_SUITE, async () => {
    say(`Unpacking Docker from Debian's packages into ${TOOLS}`);
    for (const [suite, packages] of Object.entries(PACKAGES_BY_SUITE)) {
      await unpackPackages(suite, packages, TOOLS);
    }
    replaceFile(path.join(TOOLS, "usr/sbin/iptables"), IPTABLES_LAUNCHER, 0o755);
    link("usr/bin/tini-static", path.join(TOOLS, "usr/bin/docker-init"));
    link("usr/libexec/docker/cli-plugins", path.join(CLIENT_CONFIG, "cli-plugins"));
  });
}

/** @param {string} tool @param {string} alias */
function link(tool, alias) {
  fs.mkdirSync(path.dirname(alias), { recursive: true });
  fs.rmSync(alias, { force: true });
  fs.symlinkSync(path.join(TOOLS, tool), alias);
}
