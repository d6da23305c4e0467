// Choosing where containers run, and what they may reach. It loads the engine's client, which is slow.
export { Runtime } from "../environment/runtime";
