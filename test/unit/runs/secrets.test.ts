import { expect, test } from "vitest";
import { hideSecrets } from "../../../extension/core/util/secrets";

test.each([
  ["llm --api-key hunter2 -m big", "llm --api-key [key] -m big"],
  ["llm --token='two words' -m big", "llm --token=[key] -m big"],
  ["HF_TOKEN=hunter2 ./agent.py", "HF_TOKEN=[key] ./agent.py"],
  ['curl -H "Authorization: Bearer hunter2" -d @-', 'curl -H "Authorization: [key]" -d @-'],
  ["curl -H 'x-api-key: hunter2'", "curl -H 'x-api-key: [key]'"],
  [`ask '{"authToken": "hunter2", "n": 1}'`, `ask '{"authToken": [key], "n": 1}'`],
  ["curl -u me:hunter2 localhost", "curl -u [key] localhost"],
  ["ask https://me:p@ss@host/v1?code=hunter2", "ask https://[key]@host/v1?[key]"],
  ["ask -k sk-ant-api03-abcdefgh", "ask -k [key]"],
  ["ask 0123456789abcdef0123456789abcdef", "ask [key]"],
])("hides the key in %s", (given, hidden) => {
  expect(hideSecrets(given)).toBe(hidden);
  expect(hideSecrets(hidden)).toBe(hidden);
});

test.each([
  "llm --max-tokens 4000 --top-k 40 -m Qwen/Qwen3-Coder-30B-A3B-Instruct",
  'llm --api-key "$MY_KEY" --no-auth --fast',
  'curl -H "Authorization: Bearer ${TOKEN}" http://localhost:8000/v1',
  "python3 -u agents/task-runner.py --keyboard us",
])("leaves %s as it is", (command) => {
  expect(hideSecrets(command)).toBe(command);
});
