// Runs one hook module for one episode, in QuickJS compiled to WebAssembly.
import { parentPort, workerData } from "node:worker_threads";
import variant from "@jitl/quickjs-singlefile-cjs-release-sync";
import {
  newQuickJSWASMModuleFromVariant,
  newVariant,
  type QuickJSContext,
  type QuickJSHandle,
  type VmCallResult,
} from "quickjs-emscripten-core";
import seedrandom from "seedrandom";
import * as z from "zod/mini";
import { DRIVER } from "./driver";
import { type Engine, HOOK_LIMITS, type HookReply, type HookRequest } from "./protocol";

// Node has it, but its types come only with those of the browser.
declare const WebAssembly: {
  Memory: new (pages: { initial: number; maximum: number }) => never;
  instantiate: (source: unknown, imports: unknown) => Promise<{ module?: object }>;
};

const MB = 1024 ** 2;
const PAGES_PER_MB = 16;
const MODULE_NAME = "hook-module";

// QuickJS reads the time and the time zone from this thread's Date.
Date.now = () => Date.UTC(2025, 0, 1);
Date.prototype.getTimezoneOffset = () => 0;

const thrownSchema = z.object({
  name: z.string(),
  message: z.string(),
  stack: z.optional(z.string()),
});

class Sandbox {
  private deadline = Infinity;
  private readonly driver: QuickJSHandle;

  constructor(private readonly vm: QuickJSContext) {
    vm.runtime.setMemoryLimit(HOOK_LIMITS.heapMb * MB);
    vm.runtime.setMaxStackSize(MB / 4);
    vm.runtime.setInterruptHandler(() => this.isLate());
    this.driver = vm.unwrapResult(vm.evalCode(DRIVER, "driver", { type: "global" }));
  }

  private isLate(): boolean {
    return performance.now() > this.deadline;
  }

  answer(request: HookRequest): HookReply {
    this.deadline = performance.now() + HOOK_LIMITS.callMs;
    if (request.type === "load") return this.load(request.code, request.seed);
    return this.vm
      .newString(request.json)
      .consume((json) => this.reply(this.vm.callMethod(this.driver, "call", [json])));
  }

  private load(code: string, seed: string): HookReply {
    const { vm } = this;
    const random = seedrandom(seed);
    const draw = vm.newFunction("random", () => vm.newNumber(random()));
    vm.setProp(vm.getProp(vm.global, "Math"), "random", draw);
    const loaded = vm.evalCode(code, MODULE_NAME, { type: "global" });
    return this.reply(loaded.error ? loaded : vm.callMethod(this.driver, "findHooks"));
  }

  private reply(result: VmCallResult<QuickJSHandle>): HookReply {
    const { vm } = this;
    if (result.error) return this.fault(result.error);
    return result.value.consume((value) => ({
      json: vm.typeof(value) === "string" ? vm.getString(value) : undefined,
    }));
  }

  private fault(error: QuickJSHandle): HookReply {
    const wasLate = this.isLate();
    // Reading the error takes a little time and memory, which the hook may have used up.
    this.deadline = performance.now() + HOOK_LIMITS.callMs;
    this.vm.runtime.setMemoryLimit(-1);
    const value: unknown = this.vm.dump(error);
    const thrown = thrownSchema.safeParse(value).data;
    const message = thrown ? `${thrown.name}: ${thrown.message}` : JSON.stringify(value ?? null);
    const line = new RegExp(`${MODULE_NAME}:(\\d+)`).exec(thrown?.stack ?? "")?.[1];
    // With no room left for an Error, QuickJS throws null.
    const isFull = value === null || value === "" || /^InternalError: out of memory/.test(message);
    const fault = isFull ? "memory" : wasLate ? "time" : "threw";
    return { fault, message, line: line ? Number(line) : undefined };
  }
}

// QuickJS does not count every allocation against its own limit, so its memory has a ceiling too.
const wasmMemory = new WebAssembly.Memory({
  initial: 16 * PAGES_PER_MB,
  maximum: (16 + HOOK_LIMITS.heapMb) * PAGES_PER_MB,
});

// The library does not hand out the engine that it compiles, so it is caught on the way.
let { engine } = workerData as Engine;
const { instantiate } = WebAssembly;
WebAssembly.instantiate = async (source, imports) => {
  const made = await instantiate(source, imports);
  engine ??= made.module;
  return made;
};

const options = { wasmMemory, wasmModule: engine as never };
void newQuickJSWASMModuleFromVariant(newVariant(variant, options)).then((quickjs) => {
  const sandbox = new Sandbox(quickjs.newContext());
  parentPort?.on("message", (request: HookRequest) => {
    parentPort?.postMessage(sandbox.answer(request));
  });
  parentPort?.postMessage({ engine } satisfies HookReply & Engine);
});
