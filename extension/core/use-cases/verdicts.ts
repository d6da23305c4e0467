// Wording stored verdicts. Nothing here runs a check, so it is quick to load.
export { AUDIT } from "../verify/audit/record";
export { CHECK_NAMES, QUICK_CHECKS } from "../verify/registry";
export { exposuresOf, isExposed } from "../verify/reports/exposed";
export { summariseVerdicts } from "../verify/reports/summary";
export { briefCoverage, describeCoverage } from "../verify/results/coverage";
export {
  decisiveCheck,
  isOpen,
  gapOf,
  openFindings,
  ownFaultsFirst,
} from "../verify/results/verdict";
export { excusedGold, verdictSentence } from "../verify/reports/sentence";
export { hasWork, newScriptOf, remarksOn } from "../verify/reports/finding-text";
