// esbuild splits only ES modules, and the editor loads only CommonJS. So each part is converted.
import path from "node:path";
import * as esbuild from "esbuild";

/** @param {string} file @param {string} text @returns {esbuild.OutputFile} */
function outputFile(file, text) {
  return { path: file, text, contents: Buffer.from(text), hash: "" };
}

/** @param {esbuild.OutputFile} part @param {string | undefined} map @param {boolean} [minify] */
async function convert(part, map, minify) {
  const inlineMap =
    map &&
    `//# sourceMappingURL=data:application/json;base64,${Buffer.from(map).toString("base64")}`;
  const converted = await esbuild.transform(`${part.text}\n${inlineMap ?? ""}`, {
    format: "cjs",
    platform: "node",
    target: "node20",
    supported: { "dynamic-import": false },
    minifyWhitespace: minify,
    sourcemap: Boolean(map),
  });
  if (!map) return [outputFile(part.path, converted.code)];
  const link = `//# sourceMappingURL=${path.basename(part.path)}.map\n`;
  return [
    outputFile(part.path, converted.code + link),
    outputFile(`${part.path}.map`, converted.map),
  ];
}

/** @type {esbuild.Plugin} */
export const partsAsCommonJs = {
  name: "parts-as-commonjs",
  setup(build) {
    build.onEnd(async (result) => {
      const files = result.outputFiles ?? [];
      const texts = new Map(files.map((file) => [file.path, file.text]));
      const { minifyWhitespace } = build.initialOptions;
      const converted = files
        .filter((file) => file.path.endsWith(".js"))
        .map((part) => convert(part, texts.get(`${part.path}.map`), minifyWhitespace));
      result.outputFiles = (await Promise.all(converted)).flat();
    });
  },
};
