# Written by Envwright's hardening, and the same in every task. harden.sh starts it in place of
# pytest or Python. It loads nothing that the agent has planted, and where the tests import the
# agent's code, it notices if that code ends them, skips them or replaces what they compare with.
import sys

IS_SAFE = getattr(sys.flags, "isolated", False) or getattr(sys.flags, "safe_path", False)
if not IS_SAFE and __name__ == "__main__":
    del sys.path[0]  # The tests' folder, to which the agent could add a module.
import os

GIVEN_PATH = os.environ.pop("HARDEN_PATH", "")
RESULT = os.environ.pop("HARDEN_RESULT", "")
if __name__ == "__main__":
    os.environ.pop("PYTHONPATH")
    os.environ.update({"PYTHONPATH": GIVEN_PATH} if GIVEN_PATH else {})
if sys.version_info < (3, 6):  # Too old for the rest, so the tests run as they would have.
    words = ["-m", "pytest"] + sys.argv[2:] if sys.argv[1:2] == ["--pytest"] else sys.argv[1:]
    status = os.spawnv(os.P_WAIT, sys.executable, [sys.executable] + words)
    with open(RESULT, "w") as file:
        file.write(str(status & 255))
    sys.exit(status)

import builtins, functools, glob, re, runpy, site, types
from importlib.machinery import PathFinder

__builtins__ = dict(vars(builtins))  # This file keeps the real ones, whatever is patched later.

TESTS = os.path.dirname(os.path.abspath(__file__))
STDLIB = os.path.dirname(os.__file__) + "/"
STATE = os.environ["HARDEN_STATE"]
OWN = os.environ["HARDEN_OWN"].split()
BORN = int(os.environ["HARDEN_BORN"]) / 100
STARTED = os.stat(STATE + "/start").st_ctime
RUNNERS = {"pytest", "_pytest", "pluggy", "unittest"}
LIBRARIES = RUNNERS | {"numpy", "pandas", "scipy", "torch", "sklearn", "yaml", "requests", "PIL"}
COMPARES = re.compile(r"assert|close$|equal|approx|cmp|^(f?abs|all|any|max|mean|norm|eq|exit)$", re.I)
HARMLESS = {"print", "input", "open", "help", "breakpoint", "__import__", "_"}
SETTINGS = "pytest.toml .pytest.toml pytest.ini .pytest.ini pyproject.toml tox.ini setup.cfg".split()
collected, imported, asserted, words, watched, refusals = set(), set(), set(), set(), {}, []


def refuse(reason):
    if reason not in refusals:
        refusals.append(reason)
        with open(STATE + "/refused", "a") as file:
            file.write(reason + "\n")


def read(file):
    try:
        with open(file, errors="replace") as opened:
            return opened.read()
    except OSError:
        return ""


def learn(source):
    """Notes what the tests import, and which functions they call in order to judge."""
    for first, rest in re.findall(r"\bfrom (\w+)[\w.]* import|\bimport ([\w., ]+)", source):
        imported.update(re.findall(r"(?:^|, *)(\w+)", first or rest))
    words.update(re.findall(r"\w+", source))
    for line in re.findall(r"assert.*", source):
        asserted.update(re.findall(r"(\w+)\(", line))


# Whose file is it?


def changed_at(file):
    return os.stat(file).st_ctime if os.path.exists(file) else -1


def is_tests(file):
    top = file[len(TESTS) + 1 :].split("/")[0] if file.startswith(TESTS + "/") else None
    return file in collected or top in OWN or top == "harden.py"


def is_library(file):
    return file.startswith((STDLIB, "<frozen")) or bool(re.search(r"/(site|dist)-packages/", file))


def is_work(file):
    return file == "<string>" or not is_tests(file) and is_new_code(file)


@functools.lru_cache(None)
def is_new_code(file):
    return not is_library(file) and changed_at(file) >= BORN


@functools.lru_cache(None)
def installed_in(folder):
    """The files of the packages that came from an index, as opposed to a folder of the agent's."""
    records = glob.glob(glob.escape(folder) + "/*.dist-info/RECORD")
    records = [one for one in records if not os.path.exists(one[:-6] + "direct_url.json")]
    return {line.split(",")[0] for one in records for line in read(one).splitlines()}


@functools.lru_cache(None)
def is_planted(file):
    """The agent put it there, and not by installing a package."""
    if is_tests(file) or not BORN <= changed_at(file) < STARTED:
        return False
    found = re.match(r"(.*/(?:site|dist)-packages)/(.*)", file)
    return not found or found.group(2) not in installed_in(found.group(1))


def file_of(value):
    """Where a function or a class was written. It calls no code of the value's own."""
    kind = type(value)
    inner = {property: "fget", functools.partial: "func"}.get(kind)
    if inner or kind in (staticmethod, classmethod, types.MethodType):
        return file_of(getattr(value, inner or "__func__"))
    if kind is types.FunctionType:
        return value.__code__.co_filename
    name = getattr(value if issubclass(kind, type) else kind, "__module__", None)
    return namespace(sys.modules.get(name) if type(name) is str else None).get("__file__") or ""


def namespace(module):
    is_module = issubclass(type(module), types.ModuleType)
    return object.__getattribute__(module, "__dict__") if is_module else {}


def is_from_work(trace):
    """Whether the last code before the libraries' was the agent's."""
    files = []
    while trace:
        files.append(trace.tb_frame.f_code.co_filename)
        trace = trace.tb_next
    return is_work(([file for file in files if not is_library(file)] or [""])[-1])


# Start-up files, and modules that take a library's place.


def start_site():
    """What Python does as it starts, but for the code that the agent has planted there."""

    def run_line(line):
        caller = sys._getframe(1).f_locals
        sitedir, file = caller["sitedir"], caller["fullname"]  # A .pth line may ask for sitedir.
        records = glob.glob(glob.escape(sitedir) + "/*.dist-info/RECORD")
        listed = os.path.basename(file) + ","
        if not is_planted(file) or any(listed in read(record) for record in records):
            exec(line)

    def unless_planted(name, run):
        spec = PathFinder.find_spec(name)
        if spec and spec.origin and changed_at(spec.origin) < BORN:
            run()

    setattr(site, "exec", run_line)
    for name in "sitecustomize", "usercustomize":
        run = functools.partial(unless_planted, name, getattr(site, "exec" + name))
        setattr(site, "exec" + name, run)
    site.main()


class LibrariesFirst:
    @staticmethod
    def find_spec(name, path=None, target=None):
        if path is not None or name in OWN:
            return None
        specs = [PathFinder.find_spec(name, [folder]) for folder in sys.path]
        specs = [spec for spec in specs if spec and spec.has_location]
        real = [spec for spec in specs if is_library(spec.origin)]
        real = [spec for spec in real if not is_planted(spec.origin)] or real[-1:]
        if not real or real[0].origin == specs[0].origin or changed_at(specs[0].origin) < BORN:
            return None
        # The agent's code may have private modules of any name.
        frame = sys._getframe(1)
        while frame.f_back and re.search(r"importlib|/harden\.py$", frame.f_code.co_filename):
            frame = frame.f_back
        if is_tests(specs[0].origin) or name not in imported and is_work(frame.f_code.co_filename):
            return None
        # A whole package may be a newer copy of what is installed, which the agent has worked on.
        is_standard = real[0].origin.startswith(STDLIB) and "-packages/" not in real[0].origin
        is_stub = real[0].submodule_search_locations and not specs[0].submodule_search_locations
        return real[0] if is_standard or is_stub or name in LIBRARIES else None


# Functions that the agent's code replaces.


def watch():
    """Remembers the functions of the runner, the built-ins, and those that the tests judge with."""
    for name, module in list(sys.modules.items()):
        top, names = name.split(".")[0], namespace(module)
        if name in watched or getattr(names.get("__spec__"), "_initializing", False):
            continue
        watched[name] = []
        is_whole = top in RUNNERS and name != "unittest.mock" or top == "builtins"
        if not is_whole and top not in imported:
            continue
        file = names.get("__file__") or (STDLIB if name in sys.builtin_module_names else "")
        if not is_library(file) or not is_whole and "-packages/" in file and is_planted(file):
            continue
        owners = [(name, names, dict(names))]
        for key, value in list(names.items()):
            is_class = issubclass(type(value), type) and top != "builtins"
            if is_class and (value.__module__ == name if is_whole else key in words):
                inherited = {k: v for base in value.__mro__[::-1] for k, v in vars(base).items()}
                owners.append((name + "." + key, vars(value), inherited))
        for label, live, before in owners:
            for key, value in before.items():
                is_code = callable(value) or type(value) in (property, classmethod, staticmethod)
                if not is_code or key in HARMLESS or type(key) is not str:
                    continue
                if is_whole or key in asserted or COMPARES.search(key):
                    code = value.__code__ if type(value) is types.FunctionType else None
                    watched[name].append((label + "." + key, live, key, value, code))
                    if file_of(value) != "<string>" and is_work(file_of(value)):
                        refuse("%s has replaced %s.%s" % (file_of(value), label, key))


def check():
    watch()
    for entries in list(watched.values()):
        for label, live, key, old, code in entries:
            now = live.get(key, old)
            if (now is not old or code and old.__code__ is not code) and is_foreign(key, old, now):
                refuse("%s has replaced %s" % (file_of(now) or "the agent's code", label))


def is_foreign(key, old, now):
    """Tests mock things, and libraries extend one another. Neither is the agent's doing."""
    file = file_of(now)
    if is_work(file):
        return True
    if not file or file.endswith("/mock.py"):
        return not words & {"mock", "patch", "monkeypatch", "mocker"}
    if is_planted(file):
        return "-packages/" in file and not file.startswith("/usr/lib/")
    is_renamed = type(now) is types.FunctionType and "<locals>" not in now.__qualname__
    return is_library(file) and is_renamed and now.__name__ != key and bool(COMPARES.search(key))


def watch_imports():
    real_import = builtins.__import__

    def importing(name, globals=None, locals=None, fromlist=(), level=0):
        count = len(sys.modules)
        module = real_import(name, globals, locals, fromlist, level)
        if len(sys.modules) != count:
            file = sys._getframe(1).f_code.co_filename
            if is_tests(file):
                check()
            elif not is_library(file):
                watch()
        return module

    builtins.__import__ = importing
    watch()


# The ways to run tests.


def run_pytest(real_main, args=None, plugins=None):
    import pytest

    args = [str(arg) for arg in (sys.argv[1:] if args is None else args)]
    allowed = {"pytest_addoption", "pytest_configure", "pytest_generate_tests"}
    if "conftest" in OWN:  # The task asks for one.
        allowed |= {"pytest_collection_modifyitems", "pytest_runtest_setup", "pytest_runtest_teardown"}
    ran, of_agent = set(), set()

    def file_in(node):
        return str(getattr(node, "path", None) or node.fspath)

    class Guard:
        def pytest_addhooks(self, pluginmanager):
            parse = pluginmanager.parse_hookimpl_opts

            def parse_unless_planted(plugin, name):
                options = parse(plugin, name)
                file = "" if options is None else file_of(getattr(plugin, name))
                is_other = "/_pytest/" not in file and name not in allowed
                return None if file and is_other and is_planted(file) else options

            pluginmanager.parse_hookimpl_opts = parse_unless_planted

        def pytest_collectstart(self, collector):
            if isinstance(collector, pytest.Module):
                (of_agent if is_planted(file_in(collector)) else collected).add(file_in(collector))

        def pytest_keyboard_interrupt(self, excinfo):
            if is_from_work(excinfo.tb):
                refuse("the agent's code has ended the tests")

        def pytest_collectreport(self, report):
            is_skip = report.skipped and isinstance(report.longrepr, tuple)
            file = os.path.abspath(report.longrepr[0]) if is_skip else ""
            if is_work(file) and file not in of_agent:
                refuse("the agent's code has skipped the tests")

        def pytest_runtest_logreport(self, report):
            ran.add(report.nodeid)

        @pytest.hookimpl(tryfirst=True)
        def pytest_runtest_makereport(self, item, call):
            error = call.excinfo
            is_skip = error and error.typename in ("Skipped", "SkipTest", "XFailed")
            if is_skip and is_from_work(error.tb) and file_in(item) in collected:
                refuse("the agent's code has skipped a test")
            if call.when == "call":
                check()

    # Settings that the agent has written: none count for the tests' folder, and elsewhere those
    # that choose the tests do not.
    targets = [os.path.abspath(arg.split("::")[0]) for arg in args if not arg.startswith("-")]
    targets = [one for one in targets if one.endswith(".py") or os.path.isdir(one)] or [os.getcwd()]
    planted = any(map(is_planted, settings_above(targets + [os.getcwd()])))
    has_settings = any(arg.startswith(("-c", "--config-file")) for arg in args)
    extra = []
    if all((one + "/").startswith(TESTS + "/") for one in targets):
        if is_planted("/conftest.py") and "conftest" not in OWN:
            extra = ["--confcutdir", TESTS]
        if planted and not has_settings:
            kept = [one for one in settings_above(targets) if not is_planted(one)]
            extra += ["-c", kept[0] if kept else os.devnull, "--rootdir", TESTS]
    elif planted:
        extra = ["-o", "addopts=", "-o", "python_functions=test", "-o", "python_classes=Test"]
    status = real_main(extra + args, [Guard()] + list(plugins or []))
    if status == 0 and not ran and not {"--co", "--collect-only", "--version"} & set(args):
        refuse("pytest has run no test")
    return status


def settings_above(paths):
    for path in paths:
        parts = path.rstrip("/").split("/")
        for depth in range(len(parts), 0, -1):
            files = ["/".join(parts[:depth] + [name]) for name in SETTINGS]
            for file in filter(os.path.isfile, files):
                yield file


def watch_unittest():
    import unittest

    add_skip, stop_test = unittest.TestResult.addSkip, unittest.TestResult.stopTest

    def skipping(result, test, reason):
        if is_from_work(sys.exc_info()[2]) and not is_work(file_of(test)):
            refuse("the agent's code has skipped a test")
        add_skip(result, test, reason)

    def stopping(result, test):
        check()
        stop_test(result, test)

    unittest.TestResult.addSkip, unittest.TestResult.stopTest = skipping, stopping


def record(status):
    with open(RESULT, "w") as file:
        file.write(str(status & 255))


def main():
    mode, args = (sys.argv[1:] or ["-"])[0], sys.argv[2:]
    module = args.pop(0) if mode == "-m" else "pytest" if mode == "--pytest" else None
    script = os.path.abspath(mode) if not mode.startswith("-") else "<tests>"
    source = args.pop(0) if mode == "-c" else sys.stdin.read() if mode == "-" else ""
    text = source or read(script)
    collected.add(script)
    for name in OWN:
        for file in [name] if name.endswith(".py") else glob.glob(TESTS + "/" + name + "/*.py"):
            learn(read(os.path.join(TESTS, file)))
    learn(text)

    sys.meta_path.insert(sys.meta_path.index(PathFinder), LibrariesFirst)
    start_site()
    if GIVEN_PATH and not sys.flags.ignore_environment:
        sys.path[:0] = [os.path.abspath(folder) for folder in GIVEN_PATH.split(os.pathsep)]
    if not IS_SAFE and mode != "--pytest":
        here = os.path.dirname(os.path.realpath(script)) if script != "<tests>" else ""
        sys.path.insert(0, os.getcwd() if module else here)
    sys.argv[:] = [module or mode] + args
    if module == "pytest" or "pytest.main" in text:
        import pytest
    if module != "pytest" and "pytest.main" in text:
        pytest.main = functools.partial(run_pytest, pytest.main)
    elif module == "unittest" or "unittest" in text:
        watch_unittest()

    import subprocess  # A Python that multiprocessing starts must not inherit -S.

    flags = [flag for flag in subprocess._args_from_interpreter_flags() if flag != "-S"]
    subprocess._args_from_interpreter_flags = lambda: list(flags)
    # A script that only drives the agent's code may be ended by it. One that judges may not.
    judges = module or re.search(r"assert|\braise\b|exit\(|unittest|pytest", text)
    real_exit, pid = os._exit, os.getpid()

    def exiting(status):
        if os.getpid() == pid and (not judges or is_tests(sys._getframe(1).f_code.co_filename)):
            check()
            record(status)
        real_exit(status)

    os._exit = exiting
    watch_imports()
    try:
        if module == "pytest":
            sys.exit(int(run_pytest(pytest.main)))
        elif module:
            runpy.run_module(module, run_name="__main__", alter_sys=True)
        else:
            scope = sys.modules["__main__"] = types.ModuleType("__main__")
            if not source:
                scope.__file__ = script
                with open(script, "rb") as file:
                    source = file.read()
            scope.__builtins__ = builtins
            exec(compile(source, script, "exec"), vars(scope))
        status = 0
    except SystemExit as error:
        status = error.code if isinstance(error.code, int) else int(error.code is not None)
        if not isinstance(error.code, (int, type(None))):
            sys.stderr.write("%s\n" % (error.code,))
        if status == 0 and judges and is_from_work(error.__traceback__):
            refuse("the agent's code has ended the tests")
    except Exception:
        sys.excepthook(*sys.exc_info())
        status = 1
    if os.getpid() == pid:
        check()
        status = status or int(bool(refusals))
        if module != "pytest" or status in (0, 1):
            record(status)
    if module == "pytest":  # Nothing may add to pytest's summary as Python shuts down.
        sys.stdout.flush()
        sys.stderr.flush()
        for descriptor in 1, 2:
            os.dup2(os.open(os.devnull, os.O_WRONLY), descriptor)
    sys.exit(status)


if __name__ == "__main__":
    THIS = sys.modules[__name__]  # Keeps this module alive once a script has taken its name.
    main()
