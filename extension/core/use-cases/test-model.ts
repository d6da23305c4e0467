// Apart from models.ts, which every window loads.
export { testModel } from "../policy/test-model";
