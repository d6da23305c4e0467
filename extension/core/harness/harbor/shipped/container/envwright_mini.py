"""mini-swe-agent's local environment, with each command and the submit passed through the hooks."""

import os
import re
import subprocess

from minisweagent.environments.local import LocalEnvironment
from minisweagent.exceptions import Submitted

FOLDER = os.path.dirname(__file__)
MARK = "COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT"
SUBMIT = re.compile(rf"""\s*echo\s+(["']?){MARK}\1\s*""")
# As much of a command's output as Envwright's own shell keeps.
HALF = 16384

# This folder is on the path only so that this file is found.
_paths = [path for path in os.environ.pop("PYTHONPATH", "").split(":") if path not in ("", FOLDER)]
if _paths:
    os.environ["PYTHONPATH"] = ":".join(_paths)


def _ask(head, body=b""):
    command = ["bash", "-p", f"{FOLDER}/client.sh", "ask", head]
    reply = subprocess.run(command, input=body, stdout=subprocess.PIPE, check=True).stdout
    first, _, text = reply.decode(errors="replace").partition("\n")
    verdict, _, status = first.partition(" ")
    return verdict, status, text


def _bounded(output):
    dropped = len(output) - 2 * HALF
    if dropped <= 0:
        return output
    return output[:HALF] + f"\n[… {dropped} bytes dropped …]\n".encode() + output[-HALF:]


class HookedEnvironment(LocalEnvironment):
    def execute(self, action, cwd="", **options):
        command = action.get("command", "")
        head = "submit" if SUBMIT.fullmatch(command) else "command"
        verdict, status, text = _ask(head, command.encode(errors="replace"))
        result = {"exception_info": ""}
        while verdict in ("run", "terminal"):
            result = super().execute({**action, "command": text}, cwd, **options)
            timed_out = result.get("extra", {}).get("exception_type") == "TimeoutExpired"
            code, output = 124 if timed_out else result["returncode"], result["output"]
            verdict, status, text = _ask(f"ran {code}", _bounded(output.encode(errors="replace")))
            # A longer command can submit too, by what it prints.
            if (head, verdict, code) == ("command", "show", 0) and output.split()[:1] == [MARK]:
                head = "submit"
                verdict, status, text = _ask(head)
        if verdict == "over":
            ending = "Submitted" if head == "submit" else "LimitsExceeded"
            extra = {"exit_status": ending, "submission": ""}
            raise Submitted({"role": "exit", "content": text, "extra": extra})
        return {**result, "output": text, "returncode": int(status)}

    def _check_finished(self, output):
        """The hooks decide that."""
