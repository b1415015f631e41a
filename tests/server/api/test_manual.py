import json
import re
import shlex
import shutil
import subprocess

from server.changes import AnyChange
from tests.conftest import lacking
from tests.manual import PAGES

MANUAL = PAGES["docs/api.md"]


def test_the_example_works_as_it_is_written(table, tmp_path):
    curl = shutil.which("curl") or lacking("curl")
    for line in re.findall(r"^curl (.*)", MANUAL, re.MULTILINE):
        here = line.replace("$REFEREE_LINK", table.link("referee")).replace("http://127.0.0.1:8642", table.url)
        command = [curl, "--noproxy", "127.0.0.1", *shlex.split(here)]
        printed = subprocess.run(command, cwd=tmp_path, capture_output=True, check=True, timeout=30).stdout
    assert json.loads(printed)["band"] == "short"


def test_every_kind_of_change_and_key_of_the_state_is_described(table):
    kinds = AnyChange.model_json_schema()["discriminator"]["mapping"]
    assert [word for word in [*kinds, *table.referee.state] if f"`{word}`" not in MANUAL] == []


def has(value, keys):
    if isinstance(value, list):
        return bool(value) and all(has(item, keys) for item in value)
    return not keys or (keys[0] in value and has(value[keys[0]], keys[1:]))


def test_every_key_that_is_kept_for_good_is_given(table):
    table.referee.change("switch", names=["Kohl"], values={"posture": "prone"})
    blue = table.player("Blue")
    answers = {
        "GET /state": blue.state,
        "POST /ask/ruling": blue.ask("ruling", actor="Ames", target="Kohl", weapon="m1-garand"),
        "GET /log": blue.get("log?from=0&limit=1"),
    }
    kept = dict(re.findall(r"(?m)^\| `([^`]+)`[^|]*\| (.*) \|$", MANUAL.split("\n## ")[1]))
    for route, answer in answers.items():
        keys = re.findall("`([^`]+)`", kept[route])
        assert keys
        assert [key for key in keys if not has(answer, key.split("."))] == []
