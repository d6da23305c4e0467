// Fetches Debian packages without reading or changing what apt knows about the system.
import fs from "node:fs";
import path from "node:path";
import { ScriptError } from "../lib/errors.mjs";
import { capture } from "../lib/programs.mjs";

const KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg";

/** The mirror that this machine takes Debian 12 from. Works before any `apt-get update`. */
export async function debianMirror() {
  const listing = await capture("apt-get", [
    ...["indextargets", "--no-release-info", "--format", "$(REPO_URI)"],
    ...["Release: bookworm", "Component: main"],
  ]);
  const sources = listing.split("\n").filter(Boolean);
  // Other vendors call their suites bookworm too.
  const mirror = sources.find((source) => /^\w+:\/\/[^/]+\/debian\/$/.test(source)) ?? sources[0];
  if (!mirror) throw new ScriptError("apt has no source for Debian's bookworm main.");
  return mirror;
}

/** @param {string} suite @param {string[]} packages @param {string} destination */
export async function unpackPackages(suite, packages, destination) {
  const state = path.join(destination, "apt");
  fs.mkdirSync(path.join(state, "lists/partial"), { recursive: true });
  fs.writeFileSync(
    path.join(state, "sources.list"),
    `deb [signed-by=${KEYRING}] ${await debianMirror()} ${suite} main\n`,
  );
  const settings = [
    `Dir::Etc::SourceList "${state}/sources.list";`,
    `Dir::Etc::SourceParts "-";`,
    `Dir::State::Lists "${state}/lists";`,
    `Dir::Cache "${state}";`,
    // apt's own user may not be able to enter root's cache folder.
    `APT::Sandbox::User "root";`,
    // These hooks look after the system's caches.
    "#clear APT::Update::Post-Invoke;",
    "#clear APT::Update::Post-Invoke-Success;",
  ];
  fs.writeFileSync(path.join(state, "apt.conf"), `${settings.join("\n")}\n`);

  const apt = (/** @type {string[]} */ ...args) =>
    capture("apt-get", ["--config-file", "apt.conf", ...args], { cwd: state });
  await apt("update", "--error-on=any");
  await apt("download", ...packages);
  for (const archive of fs.readdirSync(state).filter((name) => name.endsWith(".deb"))) {
    await capture("dpkg-deb", ["--extract", path.join(state, archive), destination]);
  }
  fs.rmSync(state, { recursive: true });
}
