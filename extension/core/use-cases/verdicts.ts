// Wording stored verdicts. Nothing here runs a check, so it is quick to load.
export { CHECK_NAMES, QUICK_CHECKS } from "../verify/registry";
export { summariseVerdicts } from "../verify/reports/summary";
export { decisiveCheck, isOpen, openFindings } from "../verify/results/verdict";
