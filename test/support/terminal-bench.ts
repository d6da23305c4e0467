import { BASE_IMAGE, type Files } from "./workspace";

export const TB1_COMPOSE = `services:
  client:
    build:
      dockerfile: Dockerfile
    image: \${T_BENCH_TASK_DOCKER_CLIENT_IMAGE_NAME}
    container_name: \${T_BENCH_TASK_DOCKER_CLIENT_CONTAINER_NAME}
    command: ["sh", "-c", "sleep infinity"]
    volumes:
      - \${T_BENCH_TASK_LOGS_PATH}:\${T_BENCH_CONTAINER_LOGS_PATH}
    environment:
      - TEST_DIR=\${T_BENCH_TEST_DIR}
`;

/** A small Terminal-Bench 1 task below `folder`, with some files replaced. */
export function tb1Files(folder: string, changes: Files = {}): Files {
  const files: Files = {
    "task.yaml":
      "instruction: |-\n  Double /app/half.txt into /app/answer.txt.\ndifficulty: easy\n",
    "docker-compose.yaml": TB1_COMPOSE,
    Dockerfile: `FROM ${BASE_IMAGE}\nWORKDIR /app\nCOPY half.txt .\n`,
    "half.txt": "21\n",
    "solution.sh": "echo $(( $(cat half.txt) * 2 )) > answer.txt\n",
    "run-tests.sh": "#!/bin/bash\nset -e\npython3 -m pytest $TEST_DIR/test_outputs.py -rA\n",
    "tests/test_outputs.py":
      'def test_answer():\n    assert open("/app/answer.txt").read() == "42\\n"\n',
    ...changes,
  };
  return Object.fromEntries(
    Object.entries(files).map(([name, content]) => [`${folder}/${name}`, content]),
  );
}
