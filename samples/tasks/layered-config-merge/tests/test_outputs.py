import json
import subprocess
import tempfile
import unittest
from pathlib import Path


def render(layers, environment="qa"):
    with tempfile.TemporaryDirectory() as folder:
        for name, layer in {"env/qa.json": {}, **layers}.items():
            path = Path(folder, name)
            path.parent.mkdir(exist_ok=True)
            path.write_text(json.dumps(layer))
        return subprocess.run(["/app/bin/render-config", folder, environment], capture_output=True, text=True, timeout=5)


class LayeredConfig(unittest.TestCase):
    maxDiff = None

    def assert_json(self, text, expected):
        # Compared as text, since False == 0 in Python.
        self.assertEqual(json.dumps(json.loads(text), sort_keys=True), json.dumps(expected, sort_keys=True))

    def assert_renders(self, layers, expected):
        run = render(layers)
        self.assertEqual(run.returncode, 0, run.stderr)
        self.assert_json(run.stdout, expected)

    def test_objects_merge_and_other_values_replace(self):
        self.assert_renders(
            {
                "base.json": {"a": {"b": {"c": 1, "d": 2}}, "on": True, "list": [1, 2], "flat": 3, "deep": {"x": 1}},
                "env/qa.json": {"a": {"b": {"c": 0}}, "on": False, "list": [], "flat": {"y": 1}, "deep": ""},
            },
            {"a": {"b": {"c": 0, "d": 2}}, "on": False, "list": [], "flat": {"y": 1}, "deep": ""},
        )

    def test_null_removes_and_plus_appends(self):
        self.assert_renders(
            {
                "base.json": {"a": {"gone": 1, "tags": ["x"]}, "unset": None},
                "env/qa.json": {"a": {"gone": None, "tags+": ["x", "y"]}, "new": {"never": None, "tags+": ["z"]}},
            },
            {"a": {"tags": ["x", "x", "y"]}, "new": {"tags": ["z"]}},
        )

    def test_fragments_apply_in_numeric_order(self):
        names = ["base.json", "conf.d/2-z.json", "conf.d/11-b-c.json", "conf.d/100-a.json", "env/qa.json"]
        ignored = ["conf.d/5-old.json.bak", "conf.d/notes.json", "env/live.json"]
        self.assert_renders({name: {"order+": [name]} for name in ignored + names}, {"order": names})

    def test_references_see_the_final_values(self):
        base = {"links": [{"to": "${url}/a"}], "url": "${db.host}:${db.port}", "db": {"host": "a", "port": 1}}
        self.assert_renders(
            {"base.json": base, "env/qa.json": {"db": {"port": 7}, "port": "${db.port}", "copy": "${db}"}},
            {
                "links": [{"to": "a:7/a"}],
                "url": "a:7",
                "db": {"host": "a", "port": 7},
                "port": 7,
                "copy": {"host": "a", "port": 7},
            },
        )

    def test_errors_print_no_settings(self):
        for base, environment in [({}, "nowhere"), ({"a": "${b.c}"}, "qa"), ({"a": "x${b}", "b": "${a}"}, "qa")]:
            run = render({"base.json": base}, environment)
            self.assertNotEqual(run.returncode, 0, base)
            self.assertEqual(run.stdout, "", base)

    def test_staging_is_rendered(self):
        self.assert_json(
            Path("/app/rendered/staging.json").read_text(),
            {
                "service": {"name": "checkout", "port": 8000, "debug": True},
                "database": {
                    "host": "db.staging.internal",
                    "port": 5432,
                    "pool": {"min": 1, "max": 20},
                    "url": "postgres://db.staging.internal:5432/checkout",
                },
                "probe": {"port": 8000},
                "plugins": ["metrics", "fake-bank"],
            },
        )

    def test_production_is_rendered(self):
        self.assert_json(
            Path("/app/rendered/production.json").read_text(),
            {
                "service": {"name": "checkout", "port": 443},
                "database": {
                    "host": "db.prod.internal",
                    "port": 5432,
                    "pool": {"min": 0, "max": 20},
                    "url": "postgres://db.prod.internal:5432/checkout",
                },
                "probe": {"port": 443},
                "plugins": ["metrics", "tracing", "fraud-check", "audit-checkout"],
            },
        )


if __name__ == "__main__":
    unittest.main()
