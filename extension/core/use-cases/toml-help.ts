// Help while typing in task.toml and envwright.toml.
export { completeToml } from "../assist/completion";
export { hoverToml } from "../assist/hover";
