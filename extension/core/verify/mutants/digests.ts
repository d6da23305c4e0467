// A checksum of something that the agent made differs in every run, so it is spoilt by its shape.
import { quote } from "../../util/quote";

/** The start of a digest, plain or with colons. JavaScript and `sed -E` read these alike. */
const SHAPES = [
  { pattern: "[0-9a-fA-F]{32}", zeros: "0".repeat(32) },
  { pattern: "([0-9a-fA-F]{2}:){15}", zeros: "00:".repeat(15) },
];

export function withZeroDigests(text: string): string {
  return SHAPES.reduce(
    (all, { pattern, zeros }) => all.replace(new RegExp(pattern, "g"), zeros),
    text,
  );
}

export function zeroDigestsCommand(file: string): string {
  const script = SHAPES.map(({ pattern, zeros }) => `s/${pattern}/${zeros}/g`).join("; ");
  return `sed -i -E ${quote(script)} ${quote(file)}`;
}
