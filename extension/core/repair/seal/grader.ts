// Follows a grader's scripts in the order that they run, notes what they install, and rewrites them to use that.
import path from "node:path";
import type { Command } from "unbash";
import { downloads } from "../../task/lint/downloads";
import { asShell, type ShellScript, type Tests } from "../../task/lint/script";
import { isCode, withoutComments } from "../../task/lint/source";
import type { ProgramCall } from "../../task/shell";
import { shorten } from "../../util/text";
import { Declined, type Texts } from "../image-recipe";
import { APT, PIP, readArguments, requirement, RUN, VENV } from "./arguments";
import { type Needs, nextFolder, type PythonNeeds, SEALED } from "./needs";
import { ScriptEdits } from "./script-edits";

const UV_INSTALLER = /^https:\/\/astral\.sh\/uv\/(?:(\d[\w.]*)\/)?install\.sh$/;
const PYTHON = /^python[\d.]*$/;
/** What a script installs in order to fetch uv. */
const FETCHERS = ["curl", "wget", "ca-certificates"];
const INSTALL_SETTING = /^(UV|PIP)_\w*(INDEX|FIND_LINKS|PYTHON|CONSTRAINT|TARGET)/;

/** One command of a script. */
interface Site {
  edits: ScriptEdits;
  command: Command;
  call: ProgramCall & { program: string };
}

/** Adds to `needs`, and returns the scripts that change. */
export function sealGrader(tests: Tests, needs: Needs): Texts {
  return new Grader(tests, needs).seal();
}

class Grader {
  private readonly scripts = new Map<string, ScriptEdits>();
  /** By the last part of the folder's name, since scripts spell its path in several ways. */
  private readonly venvs = new Map<string, PythonNeeds>();
  private active?: PythonNeeds;
  private system?: PythonNeeds;
  private pinnedPython?: string;
  private hasInstalledUv = false;
  private hasInstalledPython = false;

  constructor(
    private readonly tests: Tests,
    private readonly needs: Needs,
  ) {}

  seal(): Texts {
    if (this.tests.script) this.follow(this.tests.script);
    return Object.fromEntries(
      [...this.scripts].flatMap(([file, edits]) => (edits.isEmpty ? [] : [[file, edits.text()]])),
    );
  }

  private follow(script: ShellScript): void {
    if (this.scripts.has(script.file)) return;
    const edits = new ScriptEdits(script);
    this.scripts.set(script.file, edits);
    for (const command of script.commands) {
      if (edits.covers(command)) continue;
      const site = { edits, command, call: script.call(command) };
      const name = path.posix.basename(script.file);
      try {
        this.visit(site);
      } catch (error) {
        if (!(error instanceof Declined)) throw error;
        throw new Declined(`${name} cannot be sealed: ${error.message}.`);
      }
      const started = this.scriptStartedBy(site.call);
      if (started) this.follow(started);
    }
  }

  private scriptStartedBy({ name, args }: ProgramCall): ShellScript | undefined {
    const file = /^((ba|da)?sh|source|\.)$/.test(name)
      ? path.posix.basename(args.find((arg) => !arg.startsWith("-")) ?? "")
      : name;
    const helper = this.tests.helpers.findLast((one) => path.posix.basename(one.file) === file);
    return helper && asShell(helper);
  }

  private visit(site: Site): void {
    const { edits, command, call } = site;
    const { name, args } = call;
    const setting = [...command.prefix, ...command.args].find(
      (word) => word.type === "Assignment" && INSTALL_SETTING.test(word.name),
    );
    if (setting?.type === "Assignment") throw new Declined(`it sets ${setting.name}`);
    const after = (...words: string[]): string[] | undefined =>
      words.every((word, at) => args[at] === word) ? args.slice(words.length) : undefined;
    const module = (...words: string[]): string[] | undefined =>
      PYTHON.test(name) ? after("-m", ...words) : undefined;
    const uv = (...words: string[]): string[] | undefined =>
      name === "uv" ? after(...words) : undefined;

    const pip = /^pip[\d.]*$/.test(name) ? after("install") : module("pip", "install");
    const uvInstall = uv("pip", "install") ?? uv("add");
    const venv = uv("venv") ?? uv("init") ?? module("venv");
    const tool = name === "uvx" ? args : uv("tool", "run");
    const run = uv("run");
    const pin = uv("python", "pin");

    if (args.some((arg) => /^--(no-index|offline)$/.test(arg))) this.leave(site);
    else if (/^apt(-get)?$/.test(name) && downloads(call)) this.apt(site);
    else if (/^(curl|wget)$/.test(name) && args.some((arg) => UV_INSTALLER.test(arg)))
      this.uvInstaller(site);
    else if (name === "source" || name === ".") this.source(site);
    else if (pip) this.install(site, "pip", pip);
    else if (uvInstall) this.install(site, "uv", uvInstall);
    else if (venv) this.makeVenv(site, venv);
    else if (tool) this.runTool(site, tool);
    else if (run) this.run(site, run);
    else if (pin) {
      this.pinnedPython = readArguments("uv", pin, VENV).operands[0];
      edits.remove(command);
    } else if (name === "deactivate" && this.active) {
      edits.replace(command, `PATH="\${PATH#${this.active.folder}/bin:}"`);
      this.active = undefined;
    } else this.leave(site);
  }

  /** A command that installs nothing. It may still name what has moved. */
  private leave({ edits, command, call }: Site): void {
    const text = shorten(edits.script.textOf(command).replace(/\s+/g, " "), 80);
    const needsUv = this.hasInstalledUv && /^uvx?$/.test(call.name);
    const movesUv = this.hasInstalledUv && call.args.some((arg) => /\/bin\/uvx?$/.test(arg));
    const isFromBucket = call.args.some((arg) => /^(s3|gs):\/\//.test(arg));
    if (downloads(call) || isFromBucket || needsUv || movesUv)
      throw new Declined(`it runs \`${text}\``);
    const targets = call.args.filter((arg) => !arg.startsWith("-"));
    if (
      call.name === "rm" &&
      targets.length === 1 &&
      this.venvs.has(path.posix.basename(targets[0] ?? ""))
    ) {
      edits.remove(command);
      return;
    }
    for (const word of [command.name, ...command.args]) {
      if (word?.type !== "Word") continue;
      const [value = ""] = edits.script.values(word);
      const venv = this.venvHolding(value);
      if (venv) edits.replace(word, `${venv.folder}/bin/${path.posix.basename(value)}`);
    }
  }

  private venvHolding(program: string): PythonNeeds | undefined {
    return this.venvs.get(/([^/]+)\/bin\/[\w.-]+$/.exec(program)?.[1] ?? "");
  }

  /** The packages are fetched into the image and unpacked only for grading, so the agent has none of them. */
  private apt({ edits, command, call }: Site): void {
    const { flags, operands } = readArguments(call.name, call.args, APT);
    const [verb, ...named] = operands;
    const odd = named.find((one) => !/^[a-z\d][\w.+:~=*-]*$/.test(one) || one.endsWith(".deb"));
    if (odd) throw new Declined(`it installs ${odd}, which is no package of an index`);
    const needsFetcher = this.testsMention(/\b(curl|wget)\b/, /astral\.sh\/uv|\bapt(-get)? /);
    const packages = named.filter((one) => needsFetcher || !FETCHERS.includes(one));
    if (verb !== "install" || !packages.length) {
      edits.remove(command);
      return;
    }
    this.hasInstalledPython ||= packages.some((one) => /^python[\d.]*(-pip|-venv)?(=|$)/.test(one));
    const folder = nextFolder("debs", this.needs.apt);
    const kept = flags.filter((flag) => flag.startsWith("--no-install-"));
    this.needs.apt.push({ folder, args: [...kept, ...packages] });
    const sudo = command.name?.value === "sudo" ? "sudo " : "";
    // By the build's list, so that no package which the agent has put beside them is run.
    // -EG leaves alone what the agent has installed since.
    edits.replace(
      command,
      `${sudo}env DEBIAN_FRONTEND=noninteractive xargs -r dpkg -EG --force-confold -i < ${folder}.txt`,
    );
  }

  /** Whether a line of the tests' code matches, but for those that `unless` does. */
  private testsMention(pattern: RegExp, unless?: RegExp, skipShell = false): boolean {
    return [this.tests.entry, ...this.tests.helpers]
      .filter((one) => isCode(one) && !(skipShell && asShell(one)))
      .flatMap(({ text }) => withoutComments(text).replaceAll("\\\n", " ").split("\n"))
      .some((line) => pattern.test(line) && !unless?.test(line));
  }

  private uvInstaller({ edits, command, call }: Site): void {
    const pipeline = edits.script.nodes.find(
      (node) => node.type === "Pipeline" && node.commands[0] === command,
    );
    if (!pipeline) throw new Declined("it does not pipe uv's installer into a shell");
    this.needs.uvVersion ??= call.args.map((arg) => UV_INSTALLER.exec(arg)?.[1]).find(Boolean);
    this.provideUv(edits, pipeline);
  }

  private provideUv(edits: ScriptEdits, node: Parameters<ScriptEdits["remove"]>[0]): void {
    this.hasInstalledUv = true;
    if (this.testsMention(/["'`]uv["'` ]/, undefined, true)) {
      this.needs.keepsUv = true;
      edits.replace(node, `export PATH="${SEALED}/bin:$PATH"`);
    } else edits.remove(node);
  }

  private source({ edits, command, call }: Site): void {
    const [file = ""] = call.args;
    const venv = file.endsWith("/activate") ? this.venvHolding(file) : undefined;
    if (venv) {
      this.active = venv;
      // Not its own activate script: that is a file which the agent could have added to.
      edits.replace(command, `export VIRTUAL_ENV=${venv.folder} PATH="${venv.folder}/bin:$PATH"`);
    } else if (file.endsWith("/bin/activate")) {
      throw new Declined(
        `it enters ${file.replace(/\/bin\/activate$/, "")}, an environment that it did not make`,
      );
    } else if (this.hasInstalledUv && file.endsWith("/.local/bin/env")) edits.remove(command);
  }

  private addPython(python: Omit<PythonNeeds, "folder" | "installs">): PythonNeeds {
    const added = { ...python, folder: nextFolder("python", this.needs.pythons), installs: [] };
    this.needs.pythons.push(added);
    return added;
  }

  private makeVenv({ edits, command, call }: Site, args: string[]): void {
    const { values, flags, operands } = readArguments(call.name, args, VENV);
    const isUv = call.name === "uv";
    if (call.args[0] === "init" && operands.length)
      throw new Declined("it makes a project in another folder");
    const venv = this.addPython({
      // The image may lack the pip and venv that the script installed first.
      maker: isUv || this.hasInstalledPython ? "uv" : "venv",
      python: isUv ? (values.python?.at(-1) ?? this.pinnedPython) : this.pythonOf(call),
      seesSystem: flags.includes("--system-site-packages"),
    });
    if (flags.includes("--seed")) venv.installs.push({ by: "uv", args: ["pip"] });
    this.venvs.set(path.posix.basename(operands[0] ?? ".venv"), venv);
    edits.remove(command);
  }

  private pythonOf({ name, program }: Site["call"]): string | undefined {
    if (this.hasInstalledPython) return /\d\.\d+$/.exec(name)?.[0];
    return PYTHON.test(name) ? program : `python${name.replace(/^(pip|uv)/, "") || "3"}`;
  }

  private install(site: Site, by: "uv" | "pip", args: string[]): void {
    const { edits, command, call } = site;
    const { values, flags, operands } = readArguments(by, args, PIP);
    const packages = [
      ...(values.editable ?? []).map((folder) => (folder.includes("/") ? folder : `./${folder}`)),
      ...(values.file ?? []).flatMap((file) => this.requirementsIn(file)),
      ...operands,
    ].map(requirement);
    const [, isUv, version] = /^(uv)(?:==([\w.]+))?$/.exec(packages.join(" ")) ?? [];
    if (isUv) {
      this.needs.uvVersion ??= version;
      this.provideUv(edits, command);
      return;
    }
    const isSystem = flags.includes("--system");
    const venv = isSystem
      ? undefined
      : (this.venvHolding(call.program) ??
        this.active ??
        (by === "uv" ? this.venvs.get(".venv") : undefined));
    if (!venv && by === "uv" && !isSystem)
      throw new Declined("it installs into an environment that it did not make");
    const isFirst = !venv && !this.system;
    const target =
      venv ??
      (this.system ??= this.addPython({
        maker: by === "uv" || this.hasInstalledPython ? "uv" : "venv",
        python: by === "uv" ? undefined : this.pythonOf(call),
        seesSystem: true,
      }));
    const kept = flags.filter((flag) => /^(-U|--(upgrade|no-deps|pre))$/.test(flag));
    const install = {
      by: target.maker === "uv" ? "uv" : by,
      args: [...kept, ...(values.index ?? []), ...packages],
    } as const;
    // A script may try the same install again with other options.
    if (!target.installs.some((one) => one.args.join() === install.args.join()))
      target.installs.push({ ...install, args: [...install.args] });
    if (isFirst) edits.replace(command, `export PATH="${target.folder}/bin:$PATH"`);
    else edits.remove(command);
  }

  private requirementsIn(file: string): string[] {
    const name = path.posix.basename(file);
    const own = /^(\/tests|\uFFFD)\//.test(file)
      ? this.tests.helpers.findLast((one) => path.posix.basename(one.file) === name)
      : undefined;
    if (!own) throw new Declined(`it installs from ${name}, which is not among the tests' files`);
    return own.text
      .split("\n")
      .map((line) => line.replace(/(^|\s)#.*/, "").trim())
      .filter(Boolean);
  }

  private runTool(site: Site, args: string[]): void {
    const { values, operands } = readArguments("uvx", args, RUN, true);
    const [tool = "", version] = (operands[0] ?? "").split(/@|==/);
    const own = values.from ?? [version && version !== "latest" ? `${tool}==${version}` : tool];
    const venv = this.addPython({ maker: "uv", python: values.python?.at(-1), seesSystem: false });
    const packages = [...new Set([...own, ...withs(values.with)])].map(requirement);
    venv.installs.push({ by: "uv", args: [...(values.index ?? []), ...packages] });
    this.runIn(site, venv, tool, operands.length);
  }

  private run(site: Site, args: string[]): void {
    const { values, operands } = readArguments("uv run", args, RUN, true);
    const [program = ""] = operands;
    const made = this.active ?? this.venvs.get(".venv");
    if (!made && !values.with) {
      if (this.hasInstalledUv)
        throw new Declined("it runs uv in an environment that it did not make");
      return;
    }
    if (made && values.python) throw new Declined("it runs uv with a second Python");
    // With no environment of its own, uv lays the packages over the image's.
    const venv =
      made ?? this.addPython({ maker: "uv", python: values.python?.at(-1), seesSystem: true });
    if (values.with) {
      const packages = withs(values.with).map(requirement);
      venv.installs.push({ by: "uv", args: [...(values.index ?? []), ...packages] });
    }
    this.runIn(site, venv, program, operands.length);
  }

  /** Replaces the words from uv up to the program that it runs, which is `count` words from the end. */
  private runIn(
    { edits, command, call }: Site,
    venv: PythonNeeds,
    program: string,
    count: number,
  ): void {
    const words = [command.name ?? [], ...command.args].flat();
    const first = words.at(-call.args.length - 1);
    const last = words.at(-count);
    if (!first || !last || !count || !/^[\w./+-]+$/.test(program))
      throw new Declined("it is not plain what uv is to run");
    const start = `${first === command.name ? "" : "env "}PATH="${venv.folder}/bin:$PATH" `;
    const python = program.endsWith(".py") ? "python " : "";
    edits.replace(
      { pos: first.pos, end: last.end },
      `${venv === this.active ? "" : start}${python}${program}`,
    );
  }
}

/** `--with a,b` names two, and `--with "a>=1,<2"` one. */
function withs(values: string[] = []): string[] {
  return values.flatMap((value) => value.split(/,\s*(?=[A-Za-z])(?![^[]*\])/));
}
