// A CommonJS package that is imported lazily has only a default export in the split bundle.
export { transform } from "sucrase";
