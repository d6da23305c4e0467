// What every Sandbox must do alike.
import { randomBytes } from "node:crypto";
import { expect, test, vi } from "vitest";
import { fileEntry, folderEntry } from "../../extension/core/sandbox/files";
import { listCommands } from "../../extension/core/sandbox/processes";
import type { RunOptions, SandboxProvider } from "../../extension/core/sandbox/sandbox";
import { useDockerConfig } from "../support/docker-config";
import { environmentOf, failureOf, startEpisode } from "../support/episode";
import { BASE_IMAGE, type Files, gradeBy } from "../support/workspace";

const dockerfile = (lines: string): Files => ({
  "environment/Dockerfile": `FROM ${BASE_IMAGE}\n${lines}\n`,
});

const ODD = `a 'b' "c" $(d) $$ \\n\n\té`;

export function sandboxSuite(provider: () => SandboxProvider): void {
  async function start(changes: Files = {}) {
    const episode = await startEpisode(changes, { provider: provider(), trackChanges: true });
    const { sandbox } = episode.environment;
    const sh = async (script: string, options?: RunOptions) =>
      (await sandbox.main.run(["sh", "-c", script], options)).output.toString();
    return { ...episode, sandbox, main: sandbox.main, sh };
  }

  test("runs a command with its words, folder and variables, and gives all that it prints", async () => {
    const { main, sh } = await start({
      "task.toml": `[environment.env]\nODD = ${JSON.stringify(ODD)}\n`,
    });
    expect((await main.run(["printf", "%s|", ODD, ""])).output.toString()).toBe(`${ODD}||`);
    expect(await sh('printf %s "$ODD$OWN"; pwd', { cwd: "/var", env: { OWN: ODD } })).toBe(
      `${ODD}${ODD}/var\n`,
    );
    const failed = await main.run(["sh", "-c", "cat; echo oops >&2; exit 7"]);
    expect([failed.exitCode, failed.output.toString()]).toEqual([7, "oops\n"]);
    const flood = await main.run(["head", "-c", "5000000", "/dev/zero"], { maxOutputBytes: 1000 });
    expect([flood.exitCode, flood.droppedBytes]).toEqual([0, 4_999_000]);
    expect(await sh("(sleep 600 &); echo started", { timeoutSec: 60 })).toBe("started\n");
  });

  test("kills all that a command started at its time limit, and stops waiting at a cancel", async () => {
    const { main } = await start();
    const late = await main.run(["sh", "-c", "(sleep 601 &); sleep 602"], { timeoutSec: 3 });
    expect(late.exitCode).toBeNull();
    expect((await listCommands(main)).filter(({ command }) => !/86400/.test(command))).toEqual([]);
    await expect(
      main.run(["sleep", "600"], { signal: AbortSignal.timeout(500) }),
    ).rejects.toThrow();
    expect((await main.run(["true"])).exitCode).toBe(0);
  });

  test("runs the entrypoint and each command as the right user", async () => {
    const { run, sh } = await start(
      dockerfile(`RUN useradd -m -G mail -u 1234 ann\nUSER ann
ENTRYPOINT ["sh", "-c", "echo $(id -un) $HOME > /tmp/entry; exec \\"$@\\"", "sh"]`),
    );
    const who = 'echo $(id -u) $(id -G) "$HOME"';
    expect(await sh(who)).toBe("1234 1234 8 /home/ann\n");
    expect(await sh(who, { user: "root" })).toBe("0 0 /root\n");
    expect(await sh(who, { user: "ann:mail" })).toBe("1234 8 /home/ann\n");
    expect(await sh(who, { user: "4321" })).toBe("4321 0 /\n");
    expect(await sh("cat /tmp/entry; grep CapEff /proc/self/status")).toMatch(
      /^ann \/home\/ann\nCapEff:\s0+\n/,
    );
    expect((await run("touch /etc/x 2>/dev/null || echo denied > /dev/stderr")).output).toBe(
      "denied\n",
    );
  });

  test("copies files in and out, with their bytes, modes, owners and links", async () => {
    const { main, sh } = await start();
    const bytes = randomBytes(3_000_000);
    const name = `/data/-${ODD}`;
    await main.upload([
      folderEntry("/data", 0o750),
      { ...fileEntry(name, bytes, 0o4711), uid: 12, gid: 34 },
      { path: "/data/link", kind: "link", mode: 0o777, size: 0, linkTarget: "/etc" },
      fileEntry("/data/new/deep/file", "x"),
    ]);
    const [file] = await main.download(name);
    expect(file).toMatchObject({ path: name, mode: 0o4711, uid: 12, gid: 34 });
    expect(file!.content!.equals(bytes)).toBe(true);
    expect(await main.download("/data/link")).toMatchObject([{ kind: "link", linkTarget: "/etc" }]);
    expect(await main.download("/data", { recursive: false })).toMatchObject([
      { path: "/data", mode: 0o750 },
    ]);
    const all = await main.download("/data", { maxFileBytes: 10 });
    expect(all.filter(({ content }) => content).map(({ path }) => path)).toEqual([
      "/data/new/deep/file",
    ]);
    expect(all).toHaveLength(6);
    for (const absent of ["/none", "/none/x", "/etc/passwd/x"])
      expect(await main.download(absent)).toEqual([]);

    await main.upload(
      [fileEntry("/data/new", "was a folder"), fileEntry("/data/link/own", "")],
      ["/data/link"],
    );
    expect(await sh("cat /data/new; ls /data/link; ls /etc/passwd")).toBe(
      "was a folderown\n/etc/passwd\n",
    );
  });

  test("keeps a shell between steps, lists its changes, and grades them", async () => {
    const { environment, run } = await start({
      ...dockerfile("WORKDIR /app\nRUN touch edited gone"),
      "tests/test.sh": gradeBy('[ "$(cat answer.txt)" = 42 ] && [ -e /tests/mine ]'),
    });
    await run("export A=42; echo x > edited; rm gone; mkdir /tests; touch /tests/mine; cd /tmp");
    expect((await run("exit 3")).exitCode).toBe(3);
    expect((await run("echo $A > /app/answer.txt; pwd")).output).toBe("/tmp\n");
    expect(await environment.changes()).toEqual([
      { path: "/app/answer.txt", kind: "added" },
      { path: "/app/edited", kind: "modified" },
      { path: "/app/gone", kind: "deleted" },
    ]);
    expect((await environment.evaluate()).reward).toBe(1);
  });

  test("gives a terminal that can be resized", async () => {
    const { stream, resize } = await (await start()).environment.openTerminal();
    let screen = "";
    stream.on("data", (chunk: Buffer) => (screen += chunk.toString()));
    await vi.waitFor(
      async () => {
        await resize(101, 37);
        stream.write("stty size\n");
        expect(screen).toContain("37 101");
      },
      { timeout: 60_000, interval: 500 },
    );
    stream.destroy();
  });

  test("grades in a container of its own where the task asks for that", async () => {
    const { environment, run } = await start({
      "task.toml": 'artifacts = ["/app/answer.txt"]\n[verifier]\nenvironment_mode = "separate"\n',
      "tests/test.sh": gradeBy("grep -qx 42 /app/answer.txt && [ ! -e /app/other ]"),
    });
    await run("echo 42 > answer.txt; touch other");
    expect((await environment.evaluate()).reward).toBe(1);
  });

  test("waits for the image's HEALTHCHECK, and names a workdir that is missing", async () => {
    const { sh } = await start(
      dockerfile(`HEALTHCHECK CMD test -s /tmp/ready
ENTRYPOINT ["sh", "-c", "(sleep 4; echo up > /tmp/ready) & exec \\"$@\\"", "sh"]`),
    );
    expect(await sh("cat /tmp/ready")).toBe("up\n");
    const lost = await environmentOf(
      { "task.toml": 'environment.workdir = "/nowhere"\n' },
      { provider: provider() },
    );
    expect((await failureOf(lost.reset())).code).toBe("no-workdir");
  });

  test("gets the proxies of Docker's client, but not one with a login", async () => {
    const httpsProxy = "http://ann:secret@proxy.invalid";
    useDockerConfig({ proxies: { default: { httpProxy: "http://proxy.invalid", httpsProxy } } });
    const { sh } = await start();
    expect(await sh('echo "$http_proxy|$https_proxy"')).toBe("http://proxy.invalid|\n");
  });

  test("says why its container ended, and can be removed twice", async () => {
    const { main, sandbox } = await start();
    // The command may end a moment before its engine knows why.
    await Promise.allSettled([main.run(["sh", "-c", "pkill -xf 'sleep 86400'; sleep 600"])]);
    await vi.waitFor(async () => {
      expect(await failureOf(main.requireRunning())).toMatchObject({
        code: "container-stopped",
        message: expect.stringContaining("status 143"),
      });
    }, 60_000);
    await sandbox.remove();
    await sandbox.remove();
    await expect(main.run(["true"])).rejects.toThrow();

    const brief = await environmentOf(dockerfile('ENTRYPOINT ["sh", "-c", "exit 5"]'), {
      provider: provider(),
    });
    const early = await failureOf(brief.reset().then(() => brief.step({ command: "sleep 60" })));
    expect(early.message).toContain("ended with status 5");
  });
}
