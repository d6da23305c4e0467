// A machine that needs the private engine often reaches no image registry either. So one image,
// made from Debian's packages, goes by the names of the common base images. These false names must
// never reach a user's own engine, which is why nothing here takes an engine as an argument.
import { createHash } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { capture } from "../lib/programs.mjs";
import { say } from "../lib/script.mjs";
import { debianMirror } from "./apt.mjs";
import { clientEnvironment, HOME } from "./layout.mjs";

const NAMES = [
  "debian:bookworm-slim",
  "python:3.11-slim",
  "python:3.11-slim-bookworm",
  "python:3.12-slim",
  "python:3.13-slim",
  "python:3.13-slim-bookworm",
  "ubuntu:22.04",
  "ubuntu:24.04",
];

const PACKAGES = [
  "ca-certificates",
  "curl",
  "git",
  "procps",
  "python-is-python3",
  "python3",
  "python3-pip",
  "python3-pytest",
  "python3-venv",
];

// Named after its packages, so that changing them makes a new image.
const IMAGE = `envwright-stand-in:${createHash("sha256").update(PACKAGES.join()).digest("hex").slice(0, 12)}`;

/** @param {string[]} args */
const docker = (...args) => capture("docker", args, { env: clientEnvironment() });

async function createImage() {
  say("Making the stand-in base image. This happens once and takes about a minute.");
  const archive = path.join(HOME, "stand-in.tar");
  const options = [
    "--variant=minbase",
    `--include=${PACKAGES.join()}`,
    // The python images that this stands in for let pip install outside a virtual environment.
    '--customize-hook=find "$1/usr/lib" -maxdepth 2 -name EXTERNALLY-MANAGED -delete',
  ];
  try {
    await capture("mmdebstrap", [...options, "bookworm", archive, await debianMirror()], {
      env: clientEnvironment(),
    });
    await docker(
      "import",
      "--change=ENV PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin",
      '--change=CMD ["bash"]',
      archive,
      IMAGE,
    );
  } finally {
    fs.rmSync(archive, { force: true });
  }
}

export async function ensureStandIns() {
  const listing = await docker("image", "ls", "--format={{.Repository}}:{{.Tag}} {{.ID}}");
  const ids = new Map(listing.split("\n").map((line) => [line.split(" ")[0], line.split(" ")[1]]));
  const id = ids.get(IMAGE);
  if (!id) await createImage();
  for (const name of NAMES) if (!id || ids.get(name) !== id) await docker("tag", IMAGE, name);
}
