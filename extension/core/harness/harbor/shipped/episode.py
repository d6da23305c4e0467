"""One trial's hooks. Envwright's own runner decides everything, in a process of its own."""

import asyncio
import json
import os
import random
import subprocess
import weakref
from pathlib import Path

from harbor.environments.base import HealthcheckError

HOME = Path(__file__).parent
LAYERS_FILE = "envwright-hooks.json"
LOG_FILE = "hooks.jsonl"


def fault(message):
    """Harbor goes by an error's name, and this is one for which it gives no reward."""
    return HealthcheckError(f"envwright_hooks: {message}")


def _stop(process):
    process.kill()
    process.communicate()


class Episode:
    def __init__(self, task_folder, trial_folder):
        seed = os.environ.get("ENVWRIGHT_SEED") or str(random.SystemRandom().randrange(2**31))
        node = os.environ.get("ENVWRIGHT_NODE") or "node"
        try:
            self._process = subprocess.Popen(
                [node, str(HOME / "harbor-hooks.worker.js"), str(task_folder), seed],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                # In the editor, the program is Electron.
                env={**os.environ, "ELECTRON_RUN_AS_NODE": "1"},
            )
        except OSError as error:
            raise fault(
                f"Hooks need Node 20 or later. Install it, or name it in ENVWRIGHT_NODE: {error}"
            ) from error
        self.close = weakref.finalize(self, _stop, self._process)
        self._turns = asyncio.Lock()
        # It has the raw output, so it lies in no folder that the container sees.
        self._log = trial_folder / LOG_FILE
        self._record({"seed": seed})
        self.is_over = False
        self.is_running = False
        self.needs_terminal = False
        self.turns = 0

    async def begin(self, instruction):
        return (await self._send(type="begin", instruction=instruction))["output"]

    async def ask(self, action):
        """Gives {run} for a command to run, or else {output, exitCode} to show."""
        self.turns += 1
        return await self._send(type="ask", action=action)

    async def ran(self, output, exit_code):
        return await self._send(type="ran", output=output, exitCode=exit_code)

    async def peek(self, output):
        return (await self._exchange({"type": "peek", "output": output}))["output"]

    async def _send(self, **request):
        reply = await self._exchange(request)
        self.is_running = "run" in reply
        self.needs_terminal = reply.get("needsTerminal", False)
        self.is_over = reply.get("isOver", False)
        return reply

    async def _exchange(self, request):
        # A time-out must not leave a reply unread, for the next step to take as its own.
        reply = await asyncio.shield(self._exchange_in_turn(request))
        if "failure" in reply:
            raise fault(reply["failure"])
        return reply

    async def _exchange_in_turn(self, request):
        async with self._turns:
            reply = await asyncio.to_thread(self._write_and_read, request)
        self._record({"request": request, "reply": reply})
        return reply

    def _write_and_read(self, request):
        try:
            self._process.stdin.write(json.dumps(request).encode() + b"\n")
            self._process.stdin.flush()
            return json.loads(self._process.stdout.readline())
        except (OSError, ValueError):
            return {"failure": "The hook runner stopped. It needs Node 20 or later."}

    def _record(self, entry):
        with self._log.open("a") as log:
            log.write(json.dumps(entry) + "\n")
