import json

import msgspec
import pytest
import yaml
from click.testing import CliRunner

from spamd.cli.root import cli
from spamd.mail.edits.spam_id import spam_id_of
from spamd.service.clock import Clock, SimulatedClock
from tests.rigs.site import Site


class Desk(Site):
    """A site whose clock starts three days ago, with the commands run in this process."""

    def __init__(self, folder, **settings):
        super().__init__(folder, SimulatedClock(Clock().now() - 3 * 86_400), **settings)
        self.folder, self.config = folder, folder / "spamd.yaml"
        self.config.write_text(
            yaml.safe_dump(msgspec.to_builtins({"database": self.settings.database} | settings))
        )

    def receive(self, raw, *to):
        self.clock.sleep(1)
        key = spam_id_of(self.deliver(raw, *to))
        self.catch_up()
        return key

    def run(self, *words, stdin=None):
        return self.invoke(*words, stdin=stdin).stdout

    def invoke(self, *words, stdin=None):
        arguments = ["--config", str(self.config), *map(str, words)]
        return CliRunner().invoke(cli, arguments, stdin, catch_exceptions=False, standalone_mode=False)

    def json(self, *words, stdin=None):
        return [json.loads(line) for line in self.run(*words, "--json", stdin=stdin).splitlines()]


@pytest.fixture
def new_desk(tmp_path):
    return lambda **settings: Desk(tmp_path, **settings)


@pytest.fixture
def desk(new_desk):
    return new_desk()
