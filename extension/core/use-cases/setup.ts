// Checking this machine, cleaning it up, and trying the samples.
export { clean } from "../setup/clean";
export { diagnose } from "../setup/doctor";
export { copySamples } from "../setup/samples";
export { installAgentSkill } from "../setup/agent-skill";
