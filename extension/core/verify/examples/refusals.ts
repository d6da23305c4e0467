// What pytest says of each test that failed.

export interface Refusal {
  /** With its values put in, such as `12 == 8`. Empty for another exception. */
  assertion: string;
  /** All that pytest says of it. */
  explanation: string;
  /** The test, up to the assertion. */
  code: string;
}

export function refusalsIn(output: string): Refusal[] {
  return output
    .split(/^_+ \S.* _+$/m)
    .slice(1)
    .flatMap((section) => {
      const explanation = section.match(/^E .*/gm)?.join("\n") ?? "";
      const assertion = /^E\s+(?:AssertionError: )?assert (.*)/m.exec(explanation)?.[1] ?? "";
      const code = section.slice(0, section.search(/^E /m));
      return explanation ? { assertion, explanation, code } : [];
    });
}
