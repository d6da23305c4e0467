import { HOOK_NAMES } from "./protocol";

/**
 * The only code of Envwright inside the sandbox. It runs before the hook file, and keeps the
 * history and the memory there, so that a call carries only the turns since the last one.
 */
export const DRIVER = `(() => {
  const { parse, stringify } = JSON;
  const names = ${JSON.stringify(HOOK_NAMES)};
  const ignore = () => {};
  globalThis.console = { log: ignore, info: ignore, warn: ignore, error: ignore, debug: ignore };
  globalThis.module = { exports: {} };
  globalThis.exports = module.exports;

  const history = [];
  let memory = {};
  let step = 0;
  let hooks;

  function findHooks() {
    const exported = Object(module.exports);
    hooks = { ...exported.default, ...exported };
    const found = names.filter((name) => hooks[name] !== undefined);
    for (const name of names) {
      if (found.includes(name) && typeof hooks[name] !== "function") {
        throw new TypeError(name + " is not a function");
      }
      if (!found.includes(name) && typeof globalThis[name] === "function") {
        throw new TypeError(name + " is not exported");
      }
    }
    if (!found.length && Object.keys(hooks).some((name) => name !== "default")) {
      throw new TypeError("it exports none of " + names.join(", "));
    }
    return stringify(found);
  }

  function call(json) {
    const { hook, args, programs, turns } = parse(json);
    for (const turn of turns) history.push(turn);
    step += turns.length;
    const state = { step, history, memory, programs };
    const value = hooks[hook](...args, state);
    memory = state.memory;
    if (value instanceof Promise) throw new TypeError("a hook cannot be async");
    return stringify(value);
  }

  return { findHooks, call };
})()`;
