// What the forms of an answer have in common.
import type { Answer } from "../formats/answer";
import type { FairChange } from "./change";
import type { Told } from "./told";

export interface Subject {
  path: string;
  answer: Answer;
  /** What the instruction says that may bear on this file. */
  brief: string;
  told: Told;
  /** The code of the oracle. */
  solution: string;
}

export interface OtherForm extends Pick<FairChange, "fix" | "isLikely"> {
  /** Follows the file's path in a sentence. */
  how: string;
  edit: (text: string) => string;
}

/** Unset where it does not apply, or the instruction fixes that side of the form. */
export type Form = (subject: Subject) => OtherForm | undefined;
