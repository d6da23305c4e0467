import { findingFrom } from "../../task/finding";
import { toFailure } from "../../errors/errors";
import type { Operation } from "../../util/operation";
import { type CheckReport, couldNotJudge, report } from "../check";
import type { Experiments } from "../experiment/experiments";
import { isTaskFault } from "../experiment/outcome";
import { UNTOUCHED } from "../experiment/enter";

const KEPT_LOG_CHARACTERS = 64_000;

export async function check(experiments: Experiments): Promise<CheckReport> {
  let text = "";
  const watched: Operation = {
    signal: experiments.operation.signal,
    report: (event) => {
      if (event.type === "log") text = (text + event.text).slice(-KEPT_LOG_CHARACTERS);
      experiments.operation.report(event);
    },
  };
  try {
    await experiments.build(watched);
    await experiments.inScenario(UNTOUCHED, () => Promise.resolve());
    return report("The image builds and starts.", { logs: [{ name: "Build", text }] });
  } catch (error) {
    const [failure, logs] = [toFailure(error), [{ name: "Build", text }]];
    if (!isTaskFault(failure)) return couldNotJudge(failure, { logs });
    return report("", { findings: [findingFrom(failure, "fail")], logs });
  }
}
