"""A task with a Contract fails its healthcheck unless the trial's agent is one of ours.

The check comes before the agent is given the environment, so Harbor's method has to be wrapped.
If that ever stops working, such tasks fail to start: none runs without its Contract.
"""

import weakref

from harbor.environments.base import BaseEnvironment

_agents = weakref.WeakSet()
_run_healthcheck = BaseEnvironment.run_healthcheck


def admit(agent):
    _agents.add(agent)


async def _run_healthcheck_for_agent(self, *args, **kwargs):
    has_hooks = any(agent.logs_dir == self.trial_paths.agent_dir for agent in _agents)
    with self.scoped_exec_env({"ENVWRIGHT_HOOKS": "1"} if has_hooks else {}):
        return await _run_healthcheck(self, *args, **kwargs)


BaseEnvironment.run_healthcheck = _run_healthcheck_for_agent
