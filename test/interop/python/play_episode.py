"""Plays a JSON list of actions with OpenEnv's own client, and prints what came back."""

import json
import os
import sys

from openenv import GenericEnvClient

headers = {"Authorization": f"Bearer {os.environ['ENVWRIGHT_TOKEN']}"}
with GenericEnvClient(base_url=sys.argv[1], headers=headers, message_timeout_s=600).sync() as env:
    results = [env.reset(seed=1), *(env.step(action) for action in json.loads(sys.argv[2]))]
    print(json.dumps({"results": [vars(result) for result in results], "state": env.state()}))
