// The part of markdown-it that is used. The package ships no types.
declare module "markdown-it" {
  export interface Token {
    type: string;
    tag: string;
    nesting: 1 | 0 | -1;
    content: string;
    /** The characters that made it, such as `**`. */
    markup: string;
    /** What follows a fence's backticks, or the number of a list's item. */
    info: string;
    children: Token[] | null;
  }

  export default class MarkdownIt {
    constructor(preset: "zero");
    enable(rules: string[]): this;
    parse(source: string, environment: object): Token[];
  }
}
