import type { SandboxFile } from "./sandbox";

export function fileEntry(path: string, content: string | Buffer, mode = 0o644): SandboxFile {
  const bytes = Buffer.isBuffer(content) ? content : Buffer.from(content);
  return { path, kind: "file", mode, size: bytes.length, content: bytes };
}

export function folderEntry(path: string, mode = 0o755): SandboxFile {
  return { path, kind: "folder", mode, size: 0 };
}

/** The same file, owner and mode, with other bytes. */
export function withContent(file: SandboxFile, content: Buffer): SandboxFile {
  return { ...file, content, size: content.length };
}

/** Whether a container path is `folder` or lies in it. */
export function isBelow(file: string, folder: string): boolean {
  return file === folder || file.startsWith(folder.endsWith("/") ? folder : `${folder}/`);
}

/** Drops each folder that is listed only because something in it is. */
export function leavesOf<T extends { path: string }>(entries: T[]): T[] {
  const parents = new Set(entries.map(({ path }) => path.slice(0, path.lastIndexOf("/"))));
  return entries.filter(({ path }) => !parents.has(path));
}
