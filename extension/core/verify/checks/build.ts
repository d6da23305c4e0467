import { findingFrom } from "../../task/finding";
import { toFailure } from "../../errors/errors";
import type { Operation } from "../../util/operation";
import { type CheckReport, couldNotJudge, report } from "../check";
import type { Lab } from "../experiment/lab";
import { isTaskFault } from "../experiment/outcome";
import { UNTOUCHED } from "../experiment/scene";

const KEPT_LOG_CHARACTERS = 64_000;

export async function checkBuild(lab: Lab): Promise<CheckReport> {
  let text = "";
  const watched: Operation = {
    signal: lab.operation.signal,
    report: (event) => {
      if (event.type === "log") text = (text + event.text).slice(-KEPT_LOG_CHARACTERS);
      lab.operation.report(event);
    },
  };
  try {
    await lab.build(watched);
    await lab.within(UNTOUCHED, () => Promise.resolve());
    return report("The image builds and starts.", { logs: [{ name: "Build", text }] });
  } catch (error) {
    const [failure, logs] = [toFailure(error), [{ name: "Build", text }]];
    if (!isTaskFault(failure)) return couldNotJudge(failure, { logs });
    return report("", { findings: [findingFrom(failure, "fail")], logs });
  }
}
