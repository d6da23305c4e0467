import { isReadable } from "../../propose/rewrite/bundle";
import { hasFile, hasOracle, readTaskText, type Task } from "../../task/task";
import { type Component, componentOf, type Costs, DOCKERFILE } from "./components";

const COST_OF_A_FIXTURE = 0.25;
const INSTALLS =
  /^[^#\n]*\b(apt|apt-get|apk|yum|dnf|pip3?|conda|npm|gem|cargo)\b.*\b(install|add)\b/m;

/** For a task that only a rates file knows. */
export const LOWEST_COSTS: Required<Costs> = {
  instruction: 1,
  tests: 1.5,
  solution: 1,
  data: 1 + COST_OF_A_FIXTURE,
  environment: 2,
};

export async function costsOf(task: Task): Promise<Costs> {
  const filesOf = (component: Component): Task["files"] =>
    task.files.filter(({ path, kind }) => kind !== "folder" && componentOf(path) === component);
  const fixtures = filesOf("data").filter(({ path }) => !path.endsWith("/.dockerignore"));
  const hasUsualTests = filesOf("tests").some(({ path }) => path.endsWith("/test_outputs.py"));
  const costs: Costs = { instruction: 1, tests: hasUsualTests ? 1.5 : 2 };
  if (hasOracle(task)) costs.solution = 1;
  // The writer may not change a fixture that is too large to be shown.
  if (fixtures.some(isReadable)) costs.data = 1 + COST_OF_A_FIXTURE * fixtures.length;
  if (hasFile(task, DOCKERFILE))
    costs.environment = INSTALLS.test(await readTaskText(task, DOCKERFILE)) ? 3 : 2;
  return costs;
}
