"""Terminus 2. Its keystrokes go to tmux as they are, to a shell that asks before each command."""

from harbor.agents.terminus_2 import Terminus2 as Plain

from .hooked import CLIENT, FOLDER, Hooked, decode


class _Over(Exception):
    """Leaves the agent's loop before it asks the model again."""


class Terminus2(Hooked, Plain):
    _has_shell = False
    _refusal = None

    async def run_hooked(self, instruction, environment, context):
        if not self._has_shell:
            await self._session.send_keys([f". {FOLDER}/start.sh", "Enter"])
            await self.must(f"{CLIENT} ready")
            self._has_shell = True
        try:
            await Plain.run(self, instruction, environment, context)
        except _Over:
            pass

    async def _handle_llm_interaction(self, *args, **kwargs):
        if self.episode and self.episode.is_over:
            raise _Over
        reply = await super()._handle_llm_interaction(*args, **kwargs)
        # Terminus asks "are you sure?", and only the second claim ends its work.
        self._submits = reply[1] and self._pending_completion
        return reply

    async def _execute_commands(self, commands, session):
        if not self.episode:
            return await super()._execute_commands(commands, session)
        for command in commands:
            await session.send_keys(command.keystrokes)
            # The time that hooks take is not counted against the wait that the model asked for.
            await self.must(f"{CLIENT} settle {max(0, round(command.duration_sec * 1000))}")
        output = await self._observe(session)
        self._refusal = await self.submit() if self._submits else None
        if self._refusal is not None:
            self._pending_completion = False
        return False, self._limit_output_length(output)

    async def _observe(self, session):
        """The output of a command is on the screen only once it has ended and passed the hooks."""
        if self.episode.needs_terminal:
            screen = await self.episode.peek(await session.capture_pane())
            if self.episode.is_running:
                return f"Current Terminal Screen:\n{screen}"
        screen = await session.get_incremental_output()
        if not self.episode.is_running:
            return screen
        so_far = await self.episode.peek(decode(await self.must(f"{CLIENT} so-far")))
        return f"{screen.rstrip()}\n{so_far}"

    def _get_completion_confirmation_message(self, terminal_output):
        if self._refusal is None:
            return super()._get_completion_confirmation_message(terminal_output)
        self._pending_completion = False
        return f"{terminal_output.rstrip()}\n\n{self._refusal}"
