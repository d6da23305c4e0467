// A bundle of its own, which only those who use a cluster ever load.
export { KubeConfig } from "@kubernetes/client-node/dist/config.js";
