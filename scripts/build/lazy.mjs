// Modules that are slow to load and seldom used are loaded when they are first called, and a few
// are replaced.

/** What stands in for each. REAL is the module itself. */
const LAZY = [
  { name: "./session", importer: /dockerode.lib/, code: "module.exports = (...a) => REAL(...a);" },
  // Never called, since the system's ssh is used. This keeps ssh2 out of the bundle.
  { name: "./ssh", importer: /docker-modem.lib/, code: "module.exports = undefined;" },
  // The real one listens to every signal and ends the process on it. That would cut short our own
  // clean-up after Ctrl-C, and turn a write past the limit on file size into a crash.
  {
    name: "signal-exit",
    importer: /proper-lockfile.lib/,
    code: 'module.exports = (run) => process.once("exit", run);',
  },
];

/** @type {import("esbuild").Plugin} */
export const lazyModules = {
  name: "lazy-modules",
  setup(build) {
    for (const { name, importer, code } of LAZY) {
      const filter = new RegExp(`^${name.replace(".", "\\.")}$`);
      let resolveDir = "";
      build.onResolve({ filter, namespace: "file" }, (request) => {
        if (!importer.test(request.importer)) return undefined;
        resolveDir = request.resolveDir;
        return { path: name, namespace: "lazy" };
      });
      const contents = code.replace("REAL", `require(${JSON.stringify(name)})`);
      build.onLoad({ filter, namespace: "lazy" }, () => ({ contents, resolveDir }));
    }
  },
};
