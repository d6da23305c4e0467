// An engine at an ssh:// address, reached as Docker's client reaches it: through the system's
// `ssh`, so that the user's known hosts, keys and ~/.ssh/config all apply.
import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import http from "node:http";
import { Socket } from "node:net";
import { Duplex } from "node:stream";
import pLimit from "p-limit";
import { EnvwrightError, systemCode } from "../../errors/errors";
import { lastLines } from "../../util/text";
import { quote } from "../kubernetes/launch";

/** By default sshd begins to drop connections when ten are logging in. */
const LOGINS_AT_ONCE = 8;
const KEPT_ERROR_CHARACTERS = 4096;

/** Many connections are opened, often with no terminal, so none may stop to ask a question. */
const OPTIONS = ["-T", "-o", "BatchMode=yes", "-o", "ConnectTimeout=30"];

function argumentsFor({ username, password, hostname, port, pathname }: URL): string[] {
  if (password) {
    throw new EnvwrightError(
      "no-engine",
      "The ssh:// address of the engine holds a password, which ssh cannot be given.",
      "Take it out, and log in with a key.",
    );
  }
  const socket = /[^/]/.test(pathname) ? decodeURIComponent(pathname) : "";
  return [
    ...OPTIONS,
    ...(username ? ["-l", decodeURIComponent(username)] : []),
    ...(port ? ["-p", port] : []),
    "--",
    hostname.replace(/^\[|\]$/g, ""),
    `docker ${socket && `--host=${quote(`unix://${socket}`)} `}system dial-stdio`,
  ];
}

/** Each of its connections is one `ssh` process, which is kept for further requests. */
export function sshAgent(address: string): http.Agent {
  const args = argumentsFor(new URL(address));
  const logins = pLimit(LOGINS_AT_ONCE);
  const agent = new http.Agent({ keepAlive: true, maxFreeSockets: LOGINS_AT_ONCE });
  agent.createConnection = (_, connected) => {
    void logins(() => {
      const child = spawn("ssh", args, { windowsHide: true });
      connected?.(null, new SshConnection(child, address));
      return new Promise((resolve) => child.once("close", resolve).stdout.once("data", resolve));
    });
    return undefined;
  };
  return agent;
}

/** A process's input and output, with as much of a socket as the HTTP client needs. */
class SshConnection extends Duplex {
  constructor(
    private readonly child: ChildProcessWithoutNullStreams,
    address: string,
  ) {
    super({ allowHalfOpen: false });
    let errors = "";
    child.stderr.on("data", (chunk: Buffer) => {
      errors = (errors + chunk.toString()).slice(-KEPT_ERROR_CHARACTERS);
    });
    child.stdout.on("data", (chunk: Buffer) => this.push(chunk) || child.stdout.pause());
    // The exit status tells more than a broken pipe does.
    child.stdin.on("error", () => undefined);
    child.on("error", (error) => this.destroy(notStarted(error, address)));
    child.on("close", (status) => {
      if (status === 0) this.push(null);
      else this.destroy(notReached(errors, address));
    });
  }

  override _read(): void {
    this.child.stdout.resume();
  }

  override _write(chunk: Buffer, _: BufferEncoding, done: () => void): void {
    this.child.stdin.write(chunk, () => done());
  }

  override _final(done: () => void): void {
    this.child.stdin.end();
    done();
  }

  override _destroy(error: Error | null, done: (error: Error | null) => void): void {
    this.child.kill();
    this.child.stdout.destroy();
    done(error);
  }

  /** The agent calls these, so that an idle connection does not keep a command from ending. */
  ref(): void {
    for (const handle of this.handles()) handle.ref();
  }

  unref(): void {
    for (const handle of this.handles()) handle.unref();
  }

  setKeepAlive(): this {
    return this;
  }

  setTimeout(): this {
    return this;
  }

  private handles(): Pick<Socket | ChildProcessWithoutNullStreams, "ref" | "unref">[] {
    const { child } = this;
    return [child, ...child.stdio.filter((pipe) => pipe instanceof Socket)];
  }
}

function notStarted(error: Error, address: string): EnvwrightError {
  return new EnvwrightError(
    "no-engine",
    `The engine at ${address} needs the program ssh, which did not start (${systemCode(error) ?? error.message}).`,
    "Install OpenSSH's client, and put it on the PATH.",
  );
}

function notReached(errors: string, address: string): EnvwrightError {
  const cause = lastLines(errors, 1).trim().replace(/\.$/, "") || "ssh ended";
  return new EnvwrightError(
    "no-engine",
    `No Docker engine answers at ${address} (${cause}).`,
    "Log in there once with ssh, and check the host's key. The login must ask no questions, and the host must have the docker command.",
    { detail: lastLines(errors, 20) || undefined },
  );
}
