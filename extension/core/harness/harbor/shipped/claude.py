"""Claude Code, through its own hooks: one wraps each command, and one is its submit."""

import json
import shlex

from harbor.agents.installed.claude_code import ClaudeCode as Plain

from .episode import fault
from .hooked import CLIENT, FOLDER, Hooked

# These reach files without a command, so no Contract would see them.
FILE_TOOLS = ["Read", "Write", "Edit", "NotebookEdit", "Glob", "Grep", "Monitor"]
# Status 2 stops the tool, where any other failure would let it run.
HOOK = {"hooks": [{"type": "command", "command": f"{CLIENT} ask claude || exit 2"}]}


class ClaudeCode(Hooked, Plain):
    @property
    def config_source(self):
        """Harbor hands over settings only where it was given some."""
        given = super().config_source
        return {} if given is None and getattr(self, "episode", None) else given

    async def run_hooked(self, instruction, environment, context):
        own = self._base_settings
        hooks, permissions = own.get("hooks", {}), own.get("permissions", {})
        self._base_settings = {
            **own,
            "disableAllHooks": False,
            "hooks": {
                **hooks,
                "PreToolUse": [*hooks.get("PreToolUse", []), {"matcher": "Bash", **HOOK}],
                "Stop": [*hooks.get("Stop", []), HOOK],
            },
            "permissions": {**permissions, "deny": [*permissions.get("deny", []), *FILE_TOOLS]},
        }
        turns = self.episode.turns
        try:
            # A turn has to end before the next begins.
            with environment.scoped_exec_env({"CLAUDE_CODE_DISABLE_BACKGROUND_TASKS": "1"}):
                await Plain.run(self, instruction, environment, context)
        finally:
            self._base_settings = own
        if self.episode.turns == turns:
            raise fault("Claude Code ended without calling its hooks, so the Contract did not hold.")

    async def answer(self, head, body):
        if head != "claude":
            return await super().answer(head, body)
        event = json.loads(body)
        if event["hook_event_name"] == "Stop":
            refusal = await self.submit()
            return json.dumps({} if refusal is None else {"decision": "block", "reason": refusal})
        if self.episode.is_over:
            denial = {"hookEventName": "PreToolUse", "permissionDecision": "deny"}
            return json.dumps({"continue": False, "hookSpecificOutput": denial})
        asked = event["tool_input"]
        command = f"__ew_command={shlex.quote(asked['command'])}; . {FOLDER}/once.sh"
        output = {"hookEventName": "PreToolUse", "permissionDecision": "allow"}
        return json.dumps({"hookSpecificOutput": {**output, "updatedInput": {**asked, "command": command}}})
