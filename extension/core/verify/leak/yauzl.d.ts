// The part of yauzl that is used. The package ships no types.
declare module "yauzl" {
  import type { Readable } from "node:stream";

  interface Entry {
    fileNameRaw: Buffer;
    uncompressedSize: number;
  }

  interface ZipFile {
    eachEntry(): AsyncIterable<Entry>;
    openReadStreamPromise(entry: Entry): Promise<Readable>;
  }

  const yauzl: {
    fromBufferPromise(buffer: Buffer, options: { decodeStrings: boolean }): Promise<ZipFile>;
  };
  export default yauzl;
}
