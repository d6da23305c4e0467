import path from "node:path";
import { vi } from "vitest";

// Tests import the sources, but workers and other shipped files exist only in the build.
vi.mock("../../extension/core/files/bundle", () => ({
  bundledFile: (relative: string) => path.resolve(import.meta.dirname, "../../dist", relative),
}));
