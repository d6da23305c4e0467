import { readIfPresent } from "./files.mjs";

/** The Debian version, such as "12", if this is Debian and we are root. */
export function debianVersionIfRoot() {
  const release = readIfPresent("/etc/os-release") ?? "";
  if (process.getuid?.() !== 0 || !/^ID=debian$/m.test(release)) return undefined;
  return /^VERSION_ID="?(\d+)/m.exec(release)?.[1];
}
