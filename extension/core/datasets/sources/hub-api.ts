// The three requests of the Hugging Face Hub's API that an import needs.
import { createHash } from "node:crypto";
import * as z from "zod";
import { EnvwrightError } from "../../errors/errors";
import { hubEndpoint } from "../address";
import { safePath } from "../archive/entries";
import { client, download } from "./http";

const fileSchema = z.object({
  type: z.string(),
  path: z.string(),
  size: z.number().min(0).default(0),
  oid: z.string(),
  /** Of a large file. This `oid` is the SHA-256 of its content. */
  lfs: z.object({ oid: z.string() }).nullish(),
});

export type HubFile = z.infer<typeof fileSchema>;

export interface HubDataset {
  commit: string;
  /** Every file, a page at a time. */
  pages: () => AsyncIterable<HubFile[]>;
  /** Throws unless the bytes are those that the listing has announced. */
  read: (file: HubFile) => AsyncIterable<Uint8Array>;
}

export async function openHubDataset(
  name: string,
  revision: string,
  signal: AbortSignal,
): Promise<HubDataset> {
  const endpoint = hubEndpoint();
  const token = process.env.HF_TOKEN?.trim();
  const refusal = `Check the name and the revision. A private or gated dataset needs a token in HF_TOKEN${token ? " that may read it" : ""}.`;
  const authorization = token && `Bearer ${token}`;
  const get = client({ origin: new URL(endpoint), authorization, refusal }, signal);
  const api = `${endpoint}/api/datasets/${name}`;
  const info = await get(new URL(`${api}/revision/${encodeURIComponent(revision)}?expand=sha`));
  const { sha: commit } = await answerOf(info, z.object({ sha: z.string().regex(/^[0-9a-f]+$/) }));
  return {
    commit,
    async *pages() {
      const asked = new Set<string>();
      let url: URL | undefined = new URL(`${api}/tree/${commit}?recursive=true`);
      while (url) {
        if (asked.has(url.href)) throw oddAnswer();
        asked.add(url.href);
        const response = await get(url);
        const files = (await answerOf(response, z.array(fileSchema))).filter(
          ({ type }) => type === "file",
        );
        yield files.map((file) => ({ ...file, path: safePath(file.path) }));
        const next = /<([^>]*)>\s*;\s*rel="?next\b/.exec(response.headers.get("link") ?? "")?.[1];
        url = next ? new URL(next, response.url) : undefined;
      }
    },
    async *read(file) {
      const place = file.path.split("/").map(encodeURIComponent).join("/");
      const url = new URL(`${endpoint}/datasets/${name}/resolve/${commit}/${place}`);
      const hash = createHash("sha256");
      let size = 0;
      for await (const chunk of download(get, url, signal)) {
        if ((size += chunk.length) > file.size) break;
        hash.update(chunk);
        yield chunk;
      }
      if (size === file.size && (!file.lfs || file.lfs.oid === hash.digest("hex"))) return;
      const message = "What the hub sent differs from what it lists.";
      throw new EnvwrightError("download-failed", message, "Import again.", { file: file.path });
    },
  };
}

async function answerOf<T>(response: Response, schema: z.ZodType<T>): Promise<T> {
  const answer = schema.safeParse(await response.json().catch(() => undefined));
  if (answer.success) return answer.data;
  throw oddAnswer();
}

function oddAnswer(): EnvwrightError {
  return new EnvwrightError(
    "download-failed",
    "The server does not answer as a Hugging Face hub does.",
    "Check HF_ENDPOINT and your proxy, then import again.",
  );
}
