import type { Highs, ModelData } from "highs";
// eslint-disable-next-line @typescript-eslint/no-require-imports -- its ES module cannot be bundled as CommonJS
import highsPackage = require("highs");
import { bundledFile } from "../../files/bundle";
import { once } from "../../util/operation";
import type { Milp, MilpAnswer } from "./milp";

const HAS_FEASIBLE_SOLUTION = 2;

const loadHighs = once(() => highsPackage.default({ locateFile: () => bundledFile("highs.wasm") }));

function toModel(highs: Highs, { columns, rows }: Milp): ModelData {
  const { variableType, objectiveSense } = highs.constants;
  const size = { numCols: columns.length, numRows: rows.length };
  const terms = columns.flatMap((column) => column.terms);
  let end = 0;
  return {
    ...size,
    sense: objectiveSense.maximize,
    colCost: columns.map(({ gain }) => gain),
    colLower: columns.map(({ min }) => min),
    colUpper: columns.map(({ max }) => max),
    rowLower: rows.map(({ min }) => min),
    rowUpper: rows.map(({ max }) => max),
    integrality: columns.map(({ isInteger }) =>
      isInteger ? variableType.integer : variableType.continuous,
    ),
    matrix: {
      ...size,
      format: "csc",
      starts: [0, ...columns.map((column) => (end += column.terms.length))],
      indices: terms.map(({ row }) => row),
      values: terms.map(({ factor }) => factor),
    },
  };
}

export async function solveWithHighs(milp: Milp, seconds: number): Promise<MilpAnswer> {
  const highs = await loadHighs();
  const { optimal, infeasible } = highs.constants.modelStatus;
  return highs.withModel(toModel(highs, milp), (model): MilpAnswer => {
    model.options.set({
      output_flag: false,
      time_limit: seconds,
      mip_rel_gap: 0,
      // Both take far longer on these models than they save.
      presolve: "off",
      mip_heuristic_run_feasibility_jump: false,
    });
    model.run();
    const status = model.getModelStatus();
    if (status === infeasible) return { status: "infeasible" };
    if (model.info.get("primal_solution_status") !== HAS_FEASIBLE_SOLUTION) {
      return { status: "unknown" };
    }
    return {
      status: status === optimal ? "optimal" : "unproven",
      values: [...model.getSolution().colValue],
      bound: Number(model.info.get("mip_dual_bound")),
    };
  });
}
