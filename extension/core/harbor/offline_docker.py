"""Harbor's Docker environment, for an engine that has no bridge and reaches no registry.

Harbor cuts a container off with a sidecar whose image it has to pull. Here every container is cut
off from the start instead, as it is under Envwright on such an engine. The rest is Harbor's own.
"""

import json

import yaml
from harbor.environments.docker.docker import DockerEnvironment


class OfflineDocker(DockerEnvironment):
    @staticmethod
    def _requires_egress_control(**_):
        return False

    @property
    def capabilities(self):
        usual = super().capabilities
        # With no way out, nothing beyond an allowlist is reached either.
        allowlists = [name for name in type(usual).model_fields if "network_allowlist" in name]
        offline = ["disable_internet", "dynamic_network_policy", *allowlists]
        return usual.model_copy(update=dict.fromkeys(offline, True))

    async def _apply_network_policy(self, network_policy):
        """No phase has a way out, so there is nothing to switch."""

    @property
    def _docker_compose_paths(self):
        overlay = self.trial_paths.trial_dir / f"{self.session_id}-offline.json"
        overlay.write_text(json.dumps(self._overlay()))
        paths = super()._docker_compose_paths
        # It goes before the caller's own overlays, which may choose another network for builds.
        extra = self.extra_docker_compose_paths
        paths.insert(paths.index(extra[0]) if extra else len(paths), overlay)
        return paths

    def _overlay(self):
        own = self._environment_docker_compose_path
        model = (yaml.safe_load(own.read_text()) or {}) if own.exists() else {}
        services = {"main": {}, **model.get("services", {})}
        overlay = {}
        for name, service in services.items():
            # Harbor would wait ten seconds for each container that ignores SIGTERM.
            overlay[name] = {"stop_grace_period": "0s"}
            if "build" in (service or {}) or (name == "main" and not self._use_prebuilt):
                overlay[name]["build"] = {"network": "host"}
        if not own.exists():
            overlay["main"]["network_mode"] = "none"
            return {"services": overlay}
        networks = {name: {"internal": True} for name in ["default", *model.get("networks", {})]}
        return {"services": overlay, "networks": networks}
