// Setting up a model, and what a host needs to bring models of its own.
export { CONTEXT_FULL, noToolCalls } from "../model/faults";
export { splitThinking } from "../model/reasoning";
export { isLoopback, publicAddress } from "../model/secrets";
