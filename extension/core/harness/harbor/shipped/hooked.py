"""What the agents share: while one runs, requests from its container are passed to the hooks."""

import asyncio
import base64
import contextlib
import shlex
import tomllib

from . import gate
from .episode import HOME, LAYERS_FILE, Episode, fault

# It holds no hook, and is gone before the tests run. container/client.sh names it too.
FOLDER = "/var/tmp/.envwright-hooks"
CLIENT = f"bash -p {FOLDER}/client.sh"
# Some sandboxes take no command over 64 KiB.
CHUNK = 32_768


class Hooked:
    """Goes before one of Harbor's agents among the bases of a class."""

    def __init__(self, *args, **kwargs):
        super().__init__(*args, **kwargs)
        self.episode = None
        self._steps_begun = 0
        gate.admit(self)

    async def run_hooked(self, instruction, environment, context):
        """Runs the agent so that its commands go through container/client.sh."""
        raise NotImplementedError

    async def run(self, instruction, environment, context):
        task_folder = environment.environment_dir.parent
        # Harbor's `resume` and `load` end here too.
        if not (task_folder / LAYERS_FILE).exists():
            return await super().run(instruction, environment, context)
        self.episode = self.episode or Episode(task_folder, environment.trial_paths.trial_dir)
        self._environment = environment
        self._steps_begun += 1
        try:
            instruction = await self.episode.begin(instruction)
            if not self.episode.is_over:
                await self._run_with_relay(instruction, context)
        finally:
            steps = tomllib.loads((task_folder / "task.toml").read_text()).get("steps", [])
            if self._steps_begun >= len(steps):
                self.episode.close()

    async def _run_with_relay(self, instruction, context):
        environment = self._environment
        await self.must(f"rm -rf {FOLDER} && mkdir -p {FOLDER}", user="root")
        await environment.upload_dir(HOME / "container", FOLDER)
        await self.must(f"chmod -R a+rwX {FOLDER}", user="root")
        relay = asyncio.create_task(self._relay())
        agent = asyncio.create_task(self.run_hooked(instruction, environment, context))
        try:
            # The relay ends only with a fault, and the agent must not go on without it.
            done, _ = await asyncio.wait([relay, agent], return_when=asyncio.FIRST_COMPLETED)
            (relay if relay in done else agent).result()
        finally:
            relay.cancel()
            agent.cancel()
            await asyncio.gather(relay, agent, return_exceptions=True)
            with contextlib.suppress(Exception):
                await environment.exec(f"rm -rf {FOLDER}", user="root")

    async def must(self, command, **options):
        result = await self._environment.exec(command, **options)
        if result.return_code != 0:
            said = result.stderr or result.stdout or ""
            # Without the relay no command runs. An agent that breaks it is graded as it stands.
            error = RuntimeError if self.episode.turns else fault
            raise error(f"{command[:80]} failed in the container: {said[-500:]}")
        return result.stdout or ""

    async def _relay(self):
        """Each call into the container hands over a reply, and waits for the next request."""
        delivery = ""
        while True:
            said = await self.must(f"{CLIENT} relay {delivery}")
            delivery = ""
            _, found, request = said.partition("request:")
            if not found:
                continue
            name, _, encoded = request.partition(" ")
            head, _, body = decode(encoded).partition("\n")
            reply = base64.b64encode((await self.answer(head, body)).encode(errors="replace"))
            *early, last = [reply[at : at + CHUNK] for at in range(0, len(reply) or 1, CHUNK)]
            for chunk in early:
                await self.must(f"{CLIENT} part {shlex.quote(name)} {chunk.decode()}")
            delivery = f"{shlex.quote(name)} '{last.decode()}'"

    async def answer(self, head, body):
        """The first line of the reply is `run`, `terminal`, `show STATUS` or `over STATUS`."""
        kind, _, status = head.partition(" ")
        if kind == "ran":
            reply = await self.episode.ran(body, int(status))
        else:
            reply = await self.episode.ask({"submit": True} if kind == "submit" else {"command": body})
        if "run" in reply:
            return f"{'terminal' if reply['needsTerminal'] else 'run'}\n{reply['run']}"
        # A shell has no status for a command that did not run.
        code = 1 if reply["exitCode"] is None else reply["exitCode"]
        return f"{'over' if reply['isOver'] else 'show'} {code}\n{reply['output']}"

    async def submit(self):
        """Gives what to show where the agent has to go on, and else None."""
        reply = await self.episode.ask({"submit": True})
        if "run" in reply:
            # A hook has put a command in its place. The agent's own shell may be busy.
            result = await self._environment.exec(f"exec 2>&1\n{reply['run']}")
            reply = await self.episode.ran(result.stdout or "", result.return_code)
        return None if reply["isOver"] else reply["output"]


def decode(encoded):
    return base64.b64decode(encoded).decode(errors="replace")
