// For the command line's launcher, which must load nothing else of the core.
export { cacheFile } from "../files/user-cache";
