import { expect, test } from "vitest";
import { imagesIn, parseDockerfile } from "../../../extension/core/task/dockerfile";

test.each(["<<EOF", "<< EOF", "<< 'EOF'", '<<- "EOF"'])(
  "the body of %s names no image",
  (opening) => {
    const text = `FROM ubuntu:22.04
RUN cat > /app/app.py ${opening}
from flask import Flask
EOF
RUN echo $((1 << width))
WORKDIR /app
`;
    const stages = parseDockerfile(text);
    expect(imagesIn(stages).map(({ reference }) => reference)).toEqual(["ubuntu:22.04"]);
    expect(stages[0]?.instructions.map(({ line }) => line)).toEqual([1, 2, 5, 6]);
  },
);
