// Modules that are slow to load and seldom used are loaded when they are first called.

/** What stands in for each. REAL is the module itself. */
const LAZY = [
  { name: "./session", importer: /dockerode.lib/, code: "module.exports = (...a) => REAL(...a);" },
  { name: "./ssh", importer: /docker-modem.lib/, code: "module.exports = (...a) => REAL(...a);" },
  {
    name: "sucrase",
    importer: /extension/,
    code: "exports.transform = (...a) => REAL.transform(...a);",
  },
];

/** @type {import("esbuild").Plugin} */
export const lazyModules = {
  name: "lazy-modules",
  setup(build) {
    build.onResolve(
      { filter: /^(\.\/session|\.\/ssh|sucrase)$/, namespace: "file" },
      ({ path, importer, resolveDir }) => {
        const lazy = LAZY.find((one) => one.name === path && one.importer.test(importer));
        if (!lazy) return undefined;
        const contents = lazy.code.replace("REAL", `require(${JSON.stringify(path)})`);
        return { path, namespace: "lazy", pluginData: { contents, resolveDir } };
      },
    );
    build.onLoad(
      { filter: /^/, namespace: "lazy" },
      ({ pluginData }) => /** @type {import("esbuild").OnLoadResult} */ (pluginData),
    );
  },
};
