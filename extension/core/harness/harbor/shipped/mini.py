"""mini-swe-agent, which is given container/envwright_mini.py as its environment class."""

import yaml
from harbor.agents.installed.base import NonZeroAgentExitCodeError
from harbor.agents.installed.mini_swe_agent import MiniSweAgent as Plain

from .episode import fault
from .hooked import FOLDER, Hooked

ENVIRONMENT = "envwright_mini.HookedEnvironment"


class MiniSweAgent(Hooked, Plain):
    async def run_hooked(self, instruction, environment, context):
        config = yaml.safe_load(self._config_yaml or "") or {}
        own = config.get("environment") or {}
        if own.get("environment_class", "local") not in ("local", ENVIRONMENT):
            raise fault(f"A Contract cannot hold in mini-swe-agent's {own['environment_class']}.")
        config["environment"] = {**own, "environment_class": ENVIRONMENT}
        self._config_yaml = yaml.safe_dump(config, sort_keys=False)
        said = await self.must('printf "path:%s" "${PYTHONPATH-}"')
        paths = filter(None, [FOLDER, said.partition("path:")[2]])
        with environment.scoped_exec_env({"PYTHONPATH": ":".join(paths)}):
            try:
                await Plain.run(self, instruction, environment, context)
            except NonZeroAgentExitCodeError as error:
                # Harbor would grade this as the agent's loss.
                if ENVIRONMENT in str(error) and not self.episode.turns:
                    raise fault(f"mini-swe-agent must keep its PYTHONPATH. {error}") from error
                raise
