"""A game on OpenEnv's own server: reach exactly 10. It prints its address, on a free port."""

import socket

import uvicorn
from openenv.core.env_server.http_server import create_fastapi_app
from openenv.core.env_server.interfaces import Environment
from openenv.core.env_server.types import Action, Observation, State


class Add(Action):
    add: int


class Total(Observation):
    total: int


class Counting(Environment):
    total = 0

    def reset(self, seed=None, episode_id=None, **_):
        self.total = 0
        return Total(total=0)

    def step(self, action, timeout_s=None, **_):
        self.total += action.add
        return Total(total=self.total, reward=float(self.total == 10), done=self.total >= 10)

    @property
    def state(self):
        return State()


listener = socket.create_server(("127.0.0.1", 0))
server = uvicorn.Server(uvicorn.Config(create_fastapi_app(Counting, Add, Total), log_level="error"))
print(f"http://127.0.0.1:{listener.getsockname()[1]}", flush=True)
server.run(sockets=[listener])
