import { describe, expect, test } from "vitest";
import { failureOf, startEpisode } from "../support/episode";
import { BASE_IMAGE, gradeBy } from "../support/workspace";

describe("the agent's shell", () => {
  test("keeps its folder, variables and functions between steps", async () => {
    const { run } = await startEpisode();
    await run("cd /tmp; plain=1; export shared=2; twice() { echo $(($1 * 2)); }");
    expect(
      await run('echo "$PWD $plain $shared $(twice 4) é"; echo warning >&2; (exit 3)'),
    ).toMatchObject({
      output: "/tmp 1 2 8 é\nwarning\n",
      exitCode: 3,
    });
  });

  test("has a tool on the image's PATH and an environment activated in .bashrc", async () => {
    const { run } = await startEpisode({
      "environment/Dockerfile": `FROM ${BASE_IMAGE}\nCOPY tool.sh /opt/bin/tool\nCOPY bashrc /root/.bashrc\nENV PATH=/opt/bin:$PATH\n`,
      "environment/tool.sh": "#!/bin/sh\necho tool\n",
      "environment/bashrc":
        "case $- in *i*) ;; *) return;; esac\necho hello\nread x\nexport ACTIVE=yes\n",
    });
    expect((await run("tool; echo $ACTIVE")).output).toBe("tool\nyes\n");
  });

  test("starts even when .bashrc ends the shell", async () => {
    const { run } = await startEpisode({
      "environment/Dockerfile": `FROM ${BASE_IMAGE}\nRUN echo exit > /root/.bashrc\n`,
    });
    expect((await run("echo alive")).output).toBe("alive\n");
  });

  test("goes on after any command that ends or wedges it", async () => {
    const { run } = await startEpisode({}, { stepTimeoutSec: 1 });
    await run("cd /var; export KEPT='a b'");
    const commands = [
      "exit 7",
      "echo 'unclosed",
      "cat <<END\nno end",
      "exec ls",
      "exec >/dev/null 2>&1",
      "set -e; false",
      "set -x",
      "set +x; set -u; echo $unset",
      "head -c 100000 /dev/urandom",
      "printf() { :; }; eval() { :; }",
      "yes",
      "while :; do :; done",
      "kill -9 $$",
      "kill -STOP $$",
      "kill -9 $PPID $$",
    ];
    for (const command of commands) {
      await run(command);
      expect((await run('echo "$PWD $KEPT"')).output, command).toContain("/var a b\n");
    }
    expect((await run("exit 7")).exitCode).toBe(7);
  });

  test("answers an unclosed command at once, in the same shell", async () => {
    const { run } = await startEpisode({}, { stepTimeoutSec: 20 });
    await run("plain=kept");
    for (const command of ["echo 'a", 'echo "a', "echo `a", "echo ${a", "echo $(a", "echo \\"]) {
      expect((await run(command)).timedOut, command).toBe(false);
    }
    expect((await run("echo $plain")).output).toBe("kept\n");
  });

  test("kills a command and its children at the limit, and spares an earlier server", async () => {
    const { run } = await startEpisode({}, { stepTimeoutSec: 1 });
    await run("plain=kept; sleep 501 &");
    const stopped = await run(
      `echo partial; setsid sleep 502 & bash -c 'trap "" TERM INT; sleep 503'; touch /late`,
    );
    expect(stopped).toMatchObject({ exitCode: 124, timedOut: true });
    expect(stopped.output).toMatch(/^partial\n[^]*stopped after 1 s/);
    const after = await run("cat /proc/[0-9]*/cmdline | tr '\\0' ' '; ls /; echo $plain");
    expect(after.output).toContain("sleep 501");
    expect(after.output).toContain("kept");
    expect(after.output).not.toMatch(/sleep 50[23]|late/);
  });

  test("returns from a background server, which answers the next command and the tests", async () => {
    const fetch = `python3 -c "import urllib.request as u; u.urlopen('http://127.0.0.1:8000')"`;
    const { environment, run } = await startEpisode({ "tests/test.sh": gradeBy(fetch) });
    expect((await run("python3 -m http.server 8000 &")).timedOut).toBe(false);
    expect((await run(`until ${fetch} 2>/dev/null; do sleep 0.1; done`)).exitCode).toBe(0);
    expect((await environment.evaluate()).reward).toBe(1);
  });

  test("lets nothing wait for input or page its output", async () => {
    const { run } = await startEpisode({}, { stepTimeoutSec: 20 });
    expect(await run("read x; cat; echo $PAGER $GIT_PAGER")).toMatchObject({
      output: "cat cat\n",
      timedOut: false,
    });
  });

  test("keeps the start, the end and the status of long output, and says what it dropped", async () => {
    const { run } = await startEpisode();
    const result = await run(
      "echo first; head -c 5000000 /dev/zero | tr '\\0' x; echo last; (exit 4)",
    );
    expect(result.exitCode).toBe(4);
    expect(result.droppedBytes).toBe(5_000_011 - 32 * 1024);
    expect(result.output).toMatch(
      new RegExp(`^first\\nx+\\n.*${result.droppedBytes} bytes dropped.*\\nx+last\\n$`),
    );
  });

  test("stops a timed-out agent, runs nothing later, and still grades", async () => {
    const { environment, run } = await startEpisode({ "task.toml": "[agent]\ntimeout_sec = 3\n" });
    expect((await run("echo 42 > answer.txt; sleep 60; rm answer.txt")).timedOut).toBe(true);
    expect((await run("rm answer.txt")).done).toBe(true);
    expect(await environment.evaluate()).toMatchObject({
      reward: 1,
      stepGrades: [{ agentTimedOut: true }],
    });
  });

  test("ends the episode with an error when its container has stopped", async () => {
    const { environment, run } = await startEpisode();
    await run("true");
    await environment.sandbox.main.stop();
    expect((await failureOf(run("true"))).code).toBe("container-stopped");
    expect((await failureOf(environment.evaluate())).code).toBe("container-stopped");
  });
});
