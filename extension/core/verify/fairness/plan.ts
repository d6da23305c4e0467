// Which fair changes are tried on one step's work.
import type { StepSurvey } from "../survey/survey";
import type { FairChange } from "./change";
import { otherForms } from "./forms";
import { unstatedMethods } from "./methods";
import { unstatedNames } from "./names";
import { unstatedPaths } from "./paths";
import type { Work } from "./work";

const MAX_LIKELY = 12;
/** Each may cost a grading on a sound task. */
const MAX_SLIGHT = 4;

export function fairChanges(
  survey: Pick<StepSurvey, "changes" | "tests" | "observed">,
  work: Work,
  isGiven: (file: string) => boolean,
): { changes: FairChange[]; pastLimit: FairChange[] } {
  const all = [
    ...unstatedPaths(survey, work, isGiven),
    ...unstatedNames(work),
    ...unstatedMethods(work),
    ...otherForms(work),
  ];
  const pastLimit = [
    ...all.filter(({ isLikely }) => isLikely).slice(MAX_LIKELY),
    ...all.filter(({ isLikely }) => !isLikely).slice(MAX_SLIGHT),
  ];
  return { changes: all.filter((change) => !pastLimit.includes(change)), pastLimit };
}
