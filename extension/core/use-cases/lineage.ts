// Seeing which tasks came from which.
export { FamilyTree } from "../task/family";
