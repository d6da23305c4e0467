// The forms in which a file can lie inside another.
import { gunzipSync, inflateSync } from "node:zlib";
import tar from "tar-stream";
import { buffer } from "node:stream/consumers";
import yauzl from "yauzl";
import { fileEntry } from "../../sandbox/files";
import type { SandboxFile } from "../../sandbox/sandbox";
import { MAX_STUDIED_BYTES } from "../survey/change";

export interface Unpacked {
  /** How to get at it, such as "a.txt in the archive". */
  how: string;
  content: Buffer;
}

const LIMIT = { maxOutputLength: MAX_STUDIED_BYTES };
const MAX_MEMBERS = 500;
const BASE64 = /^[A-Za-z0-9+/\r\n]{8,}={0,2}\s*$/;

/** The files of an archive, as far as it is whole. */
export async function readTar(archive: Buffer): Promise<SandboxFile[]> {
  const extract = tar.extract();
  const files: SandboxFile[] = [];
  extract.end(archive);
  try {
    for await (const entry of extract) {
      const { name, type, mode, uid, gid } = entry.header;
      const content = await buffer(entry);
      if (type === "file")
        files.push({ ...fileEntry(name.replace(/^(\.\/)?\/*/, "/"), content, mode), uid, gid });
    }
  } catch {
    // It was cut off at a limit, or is no archive.
  }
  return files;
}

/** What a file holds in packed or encoded form. */
export async function unpack(file: string, content: Buffer): Promise<Unpacked[]> {
  try {
    if (/\/objects\/[0-9a-f]{2}\/[0-9a-f]{38,}$/.test(file)) {
      const object = inflateSync(content, LIMIT);
      const isBlob = object.toString("latin1", 0, 5) === "blob ";
      return isBlob
        ? [{ how: "as a git object", content: object.subarray(object.indexOf(0) + 1) }]
        : [];
    }
    const start = content.toString("latin1", 0, 262);
    if (start.startsWith("\x1f\x8b")) {
      const plain = gunzipSync(content, LIMIT);
      const members = await unpack("", plain);
      return members.length ? members : [{ how: "compressed", content: plain }];
    }
    if (start.startsWith("PK\x03\x04")) return await readZip(content);
    if (start.endsWith("ustar")) {
      const members = (await readTar(content)).slice(0, MAX_MEMBERS);
      return members.flatMap(({ path, content: inner }) =>
        inner ? { how: `as ${path.slice(1)}`, content: inner } : [],
      );
    }
    const isBase64 =
      BASE64.test(start.slice(0, 200)) && BASE64.test(content.toString("latin1", 0, 2 ** 20));
    return isBase64
      ? [{ how: "in Base64", content: Buffer.from(content.toString(), "base64") }]
      : [];
  } catch {
    return [];
  }
}

async function readZip(content: Buffer): Promise<Unpacked[]> {
  // Decoding would refuse the whole archive for one name such as "../a".
  const zip = await yauzl.fromBufferPromise(withoutPadding(content), { decodeStrings: false });
  const members: Unpacked[] = [];
  let budget = 4 * MAX_STUDIED_BYTES;
  try {
    for await (const entry of zip.eachEntry()) {
      if (members.length >= MAX_MEMBERS || budget <= 0) break;
      // The library fails a member that is larger than it claims to be.
      if (entry.uncompressedSize > MAX_STUDIED_BYTES) continue;
      budget -= entry.uncompressedSize;
      // One that is damaged, encrypted or packed in another way must not hide the others.
      const inner = await zip
        .openReadStreamPromise(entry)
        .then(buffer)
        .catch(() => undefined);
      if (inner) members.push({ how: `as ${entry.fileNameRaw.toString()}`, content: inner });
    }
  } catch {
    // The rest of the directory is damaged.
  }
  return members;
}

/** `unzip` accepts bytes after the end of an archive, as some writers leave them. yauzl does not. */
function withoutPadding(zip: Buffer): Buffer {
  const end = zip.lastIndexOf("PK\x05\x06", undefined, "latin1");
  return zip.subarray(0, end + 22 + zip.readUInt16LE(end + 20));
}
