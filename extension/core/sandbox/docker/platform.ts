import type Docker from "dockerode";

/** Other names that Docker takes for an architecture. */
const ARCHITECTURES = new Map([
  ["x86_64", "amd64"],
  ["x86-64", "amd64"],
  ["aarch64", "arm64"],
  ["i386", "386"],
]);

/** The platform that the user has chosen for all images, such as `linux/amd64`. */
export function defaultPlatform(): string | undefined {
  return process.env.DOCKER_DEFAULT_PLATFORM || undefined;
}

/** A platform is OS/ARCHITECTURE/VARIANT, where any part may be left out. */
export function isFor(platform: string, image: Docker.ImageInspectInfo): boolean {
  const parts = platform.toLowerCase().split("/");
  const [architecture, variant] = parts[0] === image.Os ? parts.slice(1) : parts;
  if (!architecture) return true;
  return (
    (ARCHITECTURES.get(architecture) ?? architecture) === image.Architecture &&
    (!variant || !image.Variant || variant === image.Variant)
  );
}
