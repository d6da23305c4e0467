import fs from "node:fs";
import { expect, test } from "vitest";
import { readText } from "../../../extension/core/files/files";
import {
  removeTomlKey,
  renameTomlKey,
  setTomlValue,
} from "../../../extension/core/files/toml-edit";
import { lineOfKey } from "../../../extension/core/files/toml-outline";
import { rewriteFile } from "../../../extension/core/task/write";
import { tempFolder } from "../../support/workspace";

const path = (dotted: string) => dotted.split(".").map((key) => (/^\d$/.test(key) ? +key : key));

test.each([
  ["a dotted key", "a.b", 'a . "b"  =  1  # why\n', 'a . "b"  =  "new"  # why\n'],
  ["a multi-line string", "a.b", '[a]\nb = """\nold\n""" # why\n', '[a]\nb = "new" # why\n'],
  ["a key with = in it", "a=b", '"a=b" = 1\n', '"a=b" = "new"\n'],
  ["beside dotted keys", "a.c", "a.b = 1 # why\n[x]\n", 'a.b = 1 # why\na.c = "new"\n[x]\n'],
  ["a nested inline table", "a.b.c", "a = {c=1, b={c=2}}\n", 'a = {c=1, b={c="new"}}\n'],
  ["below an inline table", "a.b.c", "a = { x = 1 }\n", 'a = { b.c = "new", x = 1 }\n'],
  ["an empty inline table", "a.b", "a = {} # why\n", 'a = { b = "new" } # why\n'],
  ["a header without a line end", "a.b", "[a] # why", '[a] # why\nb = "new"'],
  ["a header in a string", "a.b", "x = '''\n[a]\n'''", "x = '''\n[a]\n'''\n\n[a]\nb = \"new\"\n"],
  ["a name that needs quotes", "a b.c", "", '["a b"]\nc = "new"\n'],
  ["the first of a list", "s.0.a.b", "[[s]]\n[[s]]\n", '[[s]]\na.b = "new"\n[[s]]\n'],
  ["CRLF", "a.b", "[a]\r\n# why\r\nc = 1\r\n", '[a]\r\nb = "new"\r\n# why\r\nc = 1\r\n'],
  ["mixed line ends", "b", "a = 1\r\nb = 2\nc = 3", 'a = 1\r\nb = "new"\nc = 3'],
  ["a byte order mark", "b", "\ufeffa = 1\n", '\ufeffb = "new"\na = 1\n'],
])("setting a value changes nothing else: %s", (_, keys, before, after) => {
  expect(setTomlValue(before, path(keys), "new", "f")).toBe(after);
});

test.each([
  ["the comment above stays", "[a]\n# why\nb = 1\nc = 2\n", "[a]\n# why\nc = 2\n"],
  ["a multi-line list", "[a]\r\nb = [\r\n  1,\r\n]\r\nc = 2\r\n", "[a]\r\nc = 2\r\n"],
  ["first in an inline table", 'a = { b = "x, }", c = 2 }\n', "a = { c = 2 }\n"],
  ["last in an inline table", "a = { c = { b = 1 }, b = 2 }\n", "a = { c = { b = 1 } }\n"],
  ["alone in an inline table", "a = { b = 1 } # why\n", "a = {} # why\n"],
  ["a byte order mark", "\ufeffa.b = 1\na.c = 2\n", "\ufeffa.c = 2\n"],
  ["a key that is not there", "[a]\nc = 2\n", "[a]\nc = 2\n"],
])("removing a key changes nothing else: %s", (_, before, after) => {
  expect(removeTomlKey(before, ["a", "b"], "f")).toBe(after);
});

test.each([
  ["[a]\nb = 1 # b\n[c]\nb = 2\n", "[a]\nz = 1 # b\n[c]\nb = 2\n"],
  ["[a.b]\nb = 1\n[a.'b'.c]\n", "[a.z]\nb = 1\n[a.z.c]\n"],
  ["a = { b = { b = 1 } }\n", "a = { z = { b = 1 } }\n"],
  ["a.b.c = 1\r\na.b.d = 2\r\n", "a.z.c = 1\r\na.z.d = 2\r\n"],
])("a key is renamed wherever %j spells it", (before, after) => {
  expect(renameTomlKey(before, ["a", "b"], "z")).toBe(after);
});

test("an edit that would lose a table or a value is refused", () => {
  expect(() => setTomlValue("[a.b]\nc = 1\n", ["a", "b"], 1, "f")).toThrow("cannot be set");
  expect(() => setTomlValue("a = 1\n", ["a", "b"], 1, "f")).toThrow("cannot be set");
  expect(() => removeTomlKey("[a.b]\nc = 1\n", ["a", "b"], "f")).toThrow("cannot be removed");
});

test("a key is found inside a list of inline tables, and below a half-typed line", () => {
  expect(lineOfKey('s = [\n  { n = "a" },\n  { n = "b" },\n]\n', ["s", 1, "n"])).toBe(3);
  expect(lineOfKey('[a]\nb = "open\nc =\nd = 1\n', ["a", "d"])).toBe(4);
});

test.each<[string, (text: string) => Buffer]>([
  ["UTF-8", (text) => Buffer.from(text)],
  ["UTF-16LE", (text) => Buffer.from(text, "utf16le")],
  ["UTF-16BE", (text) => Buffer.from(text, "utf16le").swap16()],
])("a file in %s keeps its byte order mark and CRLF through an edit", async (_, encode) => {
  const named = (name: string) => encode(`\ufeff[task] # é\r\nname = "${name}"\r\n`);
  const file = `${tempFolder({ "task.toml": named("a/b") })}/task.toml`;
  await rewriteFile(file, setTomlValue(await readText(file), ["task", "name"], "a/c", file));
  expect(fs.readFileSync(file)).toEqual(named("a/c"));
});
