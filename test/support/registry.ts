import { createHash, randomUUID } from "node:crypto";
import { once } from "node:events";
import http from "node:http";
import type { AddressInfo } from "node:net";
import Docker from "dockerode";
import { onTestFinished } from "vitest";
import { packFiles } from "../../extension/core/sandbox/docker/archive";
import { fileEntry } from "../../extension/core/sandbox/files";

const digestOf = (content: Buffer): string =>
  `sha256:${createHash("sha256").update(content).digest("hex")}`;
const json = (value: unknown): Buffer => Buffer.from(JSON.stringify(value));

const MANIFEST = "application/vnd.oci.image.manifest.v1+json";
const INDEX = "application/vnd.oci.image.index.v1+json";

export const NATIVE_ARCHITECTURE = process.arch === "x64" ? "amd64" : process.arch;
export const FOREIGN_ARCHITECTURE = "s390x";

/** A registry on loopback that wants `login`. Its one image, for two platforms, holds the file /secret. */
export async function privateRegistry(login: string) {
  const secret = randomUUID();
  const layer = await packFiles([fileEntry("/secret", secret)]);
  const part = (kind: string, content: Buffer) => ({
    mediaType: `application/vnd.oci.image.${kind}`,
    digest: digestOf(content),
    size: content.length,
  });
  const variants = [NATIVE_ARCHITECTURE, FOREIGN_ARCHITECTURE].map((architecture) => {
    const platform = { os: "linux", architecture };
    const rootfs = { type: "layers", diff_ids: [digestOf(layer)] };
    const config = json({ ...platform, config: {}, rootfs });
    const manifest = json({
      schemaVersion: 2,
      mediaType: MANIFEST,
      config: part("config.v1+json", config),
      layers: [part("layer.v1.tar", layer)],
    });
    return { platform, config, manifest };
  });
  const index = json({
    schemaVersion: 2,
    mediaType: INDEX,
    manifests: variants.map(({ platform, manifest }) => ({
      ...part("manifest.v1+json", manifest),
      platform,
    })),
  });
  const blobs = [layer, ...variants.flatMap(({ config, manifest }) => [config, manifest])];

  const loginsSeen = new Set<string>();
  const server = http.createServer(({ url = "", headers }, response) => {
    const given = Buffer.from(
      headers.authorization?.replace("Basic ", "") ?? "",
      "base64",
    ).toString();
    if (given) loginsSeen.add(given);
    if (given !== login)
      return void response.writeHead(401, { "WWW-Authenticate": 'Basic realm="test"' }).end();
    const body = blobs.find((blob) => url.endsWith(digestOf(blob))) ?? index;
    const described = {
      "Content-Type": body === index ? INDEX : MANIFEST,
      "Content-Length": body.length,
      "Docker-Content-Digest": digestOf(body),
    };
    response.writeHead(200, described).end(body);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const host = `127.0.0.1:${(server.address() as AddressInfo).port}`;
  const image = `${host}/team/data:1`;
  const docker = new Docker();
  onTestFinished(async () => {
    server.close().closeAllConnections();
    // Most tests never pull it.
    await docker
      .getImage(image)
      .remove({ force: true })
      .catch(() => undefined);
  });
  return { host, image, secret, loginsSeen };
}
