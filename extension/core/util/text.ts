import { isUtf8 } from "node:buffer";
import { stripVTControlCharacters } from "node:util";

/** Decodes a file as people save it: UTF-8 or UTF-16, with or without a mark, any line ends. */
export function decodeText(bytes: Buffer): string {
  const text = decodeKeepingLineEnds(bytes);
  return text.includes("\r") ? text.replace(/\r\n?/g, "\n") : text;
}

function decodeKeepingLineEnds(bytes: Buffer): string {
  const utf16 = utf16Encoding(bytes);
  if (utf16) return new TextDecoder(utf16).decode(bytes);
  return isUtf8(bytes)
    ? bytes.toString("utf8", hasUtf8Mark(bytes) ? 3 : 0)
    : bytes.toString("latin1");
}

/** The reverse of `decodeText`: `text` with the byte order mark and the line ends of `original`. */
export function encodeLike(original: Buffer, text: string): Buffer {
  const usesCrlf = decodeKeepingLineEnds(original).includes("\r\n");
  const lines = usesCrlf ? text.replace(/\r?\n/g, "\r\n") : text;
  const utf16 = utf16Encoding(original);
  if (!utf16) return Buffer.from(hasUtf8Mark(original) ? `\ufeff${lines}` : lines);
  const bytes = Buffer.from(`\ufeff${lines}`, "utf16le");
  return utf16 === "utf-16be" ? bytes.swap16() : bytes;
}

export function utf16Encoding(bytes: Buffer): "utf-16le" | "utf-16be" | undefined {
  if (bytes[0] === 0xff && bytes[1] === 0xfe) return "utf-16le";
  if (bytes[0] === 0xfe && bytes[1] === 0xff) return "utf-16be";
  return undefined;
}

export function hasUtf8Mark(bytes: Buffer): boolean {
  return bytes[0] === 0xef && bytes[1] === 0xbb && bytes[2] === 0xbf;
}

export function isBinary(bytes: Buffer): boolean {
  return !utf16Encoding(bytes) && bytes.subarray(0, 8000).includes(0);
}

/** The line, counted from 1, on which `offset` lies. */
export function lineAt(text: string, offset: number): number {
  return text.slice(0, offset).split("\n").length;
}

export function lastLines(text: string, count: number): string {
  return text
    .trimEnd()
    .split("\n")
    .slice(-count)
    .map((line) => shorten(line, 400))
    .join("\n");
}

export function shorten(text: string, length: number): string {
  return text.length > length ? `${text.slice(0, length - 1)}…` : text;
}

export function plural(count: number, noun: string, many = `${noun}s`): string {
  return `${count} ${count === 1 ? noun : many}`;
}

/** Untrusted text without the escapes by which it could steer a terminal. */
export function printable(text: string): string {
  return stripVTControlCharacters(text).replace(/[^\P{Cc}\n\t]/gu, "");
}

export function escapeRegExp(text: string): string {
  return text.replace(/[.*+?^${}()|[\]\\]/g, "\\$&");
}

/** Orders the same on every machine, unlike `localeCompare`. */
export function compareText(a: string, b: string): number {
  return a < b ? -1 : Number(a > b);
}
