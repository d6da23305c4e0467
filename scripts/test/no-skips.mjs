// In CI a skipped test would pass for a green one.

export const IN_CI = !["", "0", "false"].includes(process.env.CI ?? "");

/** @type {import("vitest/node").Reporter} */
export const noSkipsReporter = {
  onTestRunEnd(modules) {
    const skipped = modules.flatMap((module) => [...module.children.allTests("skipped")]);
    for (const test of skipped) {
      console.error(
        `Skipped, which CI does not allow: ${test.module.relativeModuleId} > ${test.fullName}`,
      );
      process.exitCode = 1;
    }
  },
};
