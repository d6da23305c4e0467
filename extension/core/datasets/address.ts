// Tells from what the user typed which kind of source it is, and which revision and part of it.
import { existsSync, statSync } from "node:fs";
import path from "node:path";
import { unescape as decoded } from "node:querystring";
import { EnvwrightError } from "../errors/errors";
import { TASK_MARKS } from "./source";

export const SOURCE_KINDS = ["folder", "file", "url", "git", "hugging-face", "harbor"] as const;
export const ARCHIVE_NAME = /\.(parquet|tar|tgz|tbz2?|txz|tzst|tar\.(gz|bz2|xz|zst))$/i;

export interface Address {
  kind: (typeof SOURCE_KINDS)[number];
  /** An absolute path, a dataset's name, or an address, which may hold credentials. */
  location: string;
  revision?: string;
  subfolder: string;
}

type Parts = Omit<Address, "subfolder"> & { subfolder?: string };

const HUB = "https://huggingface.co";
const HUB_NAME = /^(\w[\w.-]*(?:\/\w[\w.-]*)?)(?:@([^/]+))?(?:\/(.*))?$/;
const GIT_ADDRESS = /^((git\+)?(https?|ssh|git|file):\/\/|[\w.-]+@[\w.-]+:)/;

export function hubEndpoint(): string {
  const endpoint = (process.env.HF_ENDPOINT?.trim() || HUB).replace(/\/+$/, "");
  if (/^https?:\/\//.test(endpoint) && URL.canParse(endpoint)) return endpoint;
  throw new EnvwrightError("usage", "HF_ENDPOINT is not a web address.", `Write it like ${HUB}.`);
}

/** `chosen` wins over what the text says. `locate` makes a path absolute. */
export function parseAddress(
  text: string,
  chosen: { revision?: string; subfolder?: string },
  locate: (given: string) => string,
): Address {
  const parts = partsOf(text, locate);
  const revision = chosen.revision || parts.revision || undefined;
  const subfolder = path.posix.normalize(chosen.subfolder ?? parts.subfolder ?? "");
  const refuse = (message: string, remedy: string): never => {
    throw new EnvwrightError("usage", message, remedy);
  };
  if (/^\.\.(\/|$)/.test(subfolder))
    refuse("The subfolder leads out of the source.", "Give a path inside it, such as tasks.");
  if (revision && /^[-+]|[\s*]/.test(revision))
    refuse(`"${revision}" is not a revision.`, "Give a branch, a tag or a commit.");
  const kind = parts.kind === "folder" && revision ? "git" : parts.kind;
  if (revision && (kind === "file" || kind === "url"))
    refuse("A file has no revisions.", "Leave the revision out.");
  return { ...parts, kind, revision, subfolder: subfolder.replace(/^\.$|^\/+|\/+$/g, "") };
}

function partsOf(text: string, locate: (given: string) => string): Parts {
  if (text && existsSync(locate(text))) return localParts(locate(text));
  // As in Docker's build contexts: ADDRESS#REVISION:SUBFOLDER.
  const [, base = "", revision, subfolder] = /^([^#]*)(?:#([^:]*)(?::(.*))?)?$/s.exec(text) ?? [];
  const parts = namedParts(base) ?? remoteParts(base) ?? pathParts(base, locate);
  if (parts)
    return {
      ...parts,
      revision: revision || parts.revision,
      subfolder: subfolder ?? parts.subfolder,
    };
  const mayBeName = /^\w[\w.-]*(\/\w[\w.-]*)?(@.+)?$/.test(text) && !ARCHIVE_NAME.test(text);
  throw new EnvwrightError(
    "no-such-path",
    `${withoutCredentials(text)} does not exist.`,
    mayBeName
      ? `Check the path. For a dataset, write hf:${text} if it is on Hugging Face, or harbor:${text} if it is in Harbor's registry.`
      : "Check the path.",
  );
}

function localParts(place: string): Parts {
  if (!statSync(place).isDirectory()) {
    const isInTask = TASK_MARKS.includes(path.basename(place));
    return isInTask
      ? { kind: "folder", location: path.dirname(place) }
      : { kind: "file", location: place };
  }
  const isBare = ["HEAD", "objects", "refs"].every((name) => existsSync(path.join(place, name)));
  return { kind: isBare ? "git" : "folder", location: place };
}

function pathParts(base: string, locate: (given: string) => string): Parts | undefined {
  if (base && existsSync(locate(base))) return localParts(locate(base));
  const [, folder, revision] = /^(.+)@(.+)$/.exec(base) ?? [];
  if (folder && existsSync(locate(folder))) return { ...localParts(locate(folder)), revision };
  return undefined;
}

function namedParts(text: string): Parts | undefined {
  const [, scheme, rest = ""] = /^(hf|harbor):(?:\/\/)?(.*)$/s.exec(text) ?? [];
  if (!scheme) return undefined;
  const [, location, revision, subfolder] =
    scheme === "hf"
      ? (HUB_NAME.exec(rest.replace(/^datasets\//, "")) ?? [])
      : (/^(\w[\w.-]*(?:\/\w[\w.-]*)?)(?:@(.+))?$/.exec(rest) ?? []);
  if (!location) {
    const remedy = `Write it like ${scheme}:owner/name, or ${scheme}:owner/name@revision.`;
    throw new EnvwrightError("usage", `"${rest}" is not the name of a dataset.`, remedy);
  }
  const kind = scheme === "hf" ? "hugging-face" : "harbor";
  return { kind, location, revision: revision && decoded(revision), subfolder };
}

function remoteParts(text: string): Parts | undefined {
  if (!GIT_ADDRESS.test(text)) return undefined;
  const page = /^https?:/.test(text) && URL.canParse(text) ? new URL(text) : undefined;
  const onHub = page && hubParts(page);
  if (onHub) return onHub;
  if (page && ARCHIVE_NAME.test(page.pathname)) return { kind: "url", location: text };
  // The address of a folder, as a browser shows it on GitHub or GitLab.
  const shown = /^(https?:\/\/[^/]+\/.+?\/.+?)(?:\/-)?\/tree\/([^/?]+)([^?]*)/.exec(text);
  if (shown?.[1] && shown[2])
    return {
      kind: "git",
      location: shown[1],
      revision: decoded(shown[2]),
      subfolder: decoded(shown[3] ?? ""),
    };
  // An @ before the path belongs to the user's name.
  const [, location = text, revision] =
    /^(?:git\+)?((?:\w+:\/\/[^/]*\/|[^:]*:(?!\/\/))[^@]*)(?:@(.+))?$/.exec(text) ?? [];
  return { kind: "git", location, revision };
}

function hubParts(page: URL): Parts | undefined {
  const prefix = `${hubEndpoint()}/datasets/`;
  const place = page.origin + page.pathname;
  if (!place.startsWith(prefix) || place.endsWith(".git")) return undefined;
  const [, location, revision, subfolder = ""] =
    /^([\w.-]+\/[\w.-]+)(?:\/(?:tree|blob|resolve)\/([^/]+)(.*))?/.exec(
      place.slice(prefix.length),
    ) ?? [];
  if (!location) return undefined;
  return {
    kind: "hugging-face",
    location,
    revision: revision && decoded(revision),
    subfolder: decoded(subfolder),
  };
}

/** Without a user, a password or a query, which may sign a request. The user of ssh is no secret. */
export function withoutCredentials(address: string): string {
  const [, scheme, user, rest] = /^([\w+]+:\/\/)(?:([^:@/]*)[^/]*@)?([^?#]*)/.exec(address) ?? [];
  if (!scheme) return address;
  return `${scheme}${user && scheme.includes("ssh") ? `${user}@` : ""}${rest ?? ""}`;
}
