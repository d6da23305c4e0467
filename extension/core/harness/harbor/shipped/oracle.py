"""Harbor's oracle, to check a dataset. It runs solve.sh as a file, into which no hook sees."""

from harbor.agents.oracle import OracleAgent

from . import gate


class Oracle(OracleAgent):
    def __init__(self, logs_dir, **kwargs):
        # Harbor gives these only to the agent that is named "oracle".
        self._arguments = {"logs_dir": logs_dir, **kwargs}
        super(OracleAgent, self).__init__(**self._arguments)
        gate.admit(self)

    async def setup(self, environment):
        identity = self.session_id, self.context_id
        super().__init__(
            task_dir=environment.environment_dir.parent,
            trial_paths=environment.trial_paths,
            **self._arguments,
        )
        self.session_id, self.context_id = identity
