import json
import re
from pathlib import Path

from server.changes import AnyChange

MANUAL = (Path(__file__).parents[3] / "docs" / "api.md").read_text(encoding="utf-8")


def test_the_example_works(table):
    path, body = re.search(r"curl -b jar http://[^/]+(\S+) --json '(.*)'", MANUAL).groups()
    assert table.referee.post(path, **json.loads(body))["band"] == "short"


def test_every_kind_of_change_and_key_of_the_state_is_described(table):
    kinds = AnyChange.model_json_schema()["discriminator"]["mapping"]
    assert [word for word in [*kinds, *table.referee.state] if f"`{word}`" not in MANUAL] == []
