"""Harbor's agents with the Contracts of an Envwright harness.

Name one of these to Harbor as the agent, with the folder above this one on PYTHONPATH:

    envwright_hooks.terminus:Terminus2
    envwright_hooks.mini:MiniSweAgent
    envwright_hooks.claude:ClaudeCode
    envwright_hooks.oracle:Oracle

Each takes the arguments of Harbor's own class, and is that class on a task with no Contract.
Hooks run on this machine, which needs Node 20 or later: `node`, or the program in ENVWRIGHT_NODE.
"""
