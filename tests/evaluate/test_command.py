import os
import sys

import pytest

from spamd.evaluate.plot import Plot
from spamd.failures import Failure
from tests.evaluate.corpora import mixed, spamd, spamd_json, write_indexed
from tests.guides.mail import miss
from tests.rigs import letters


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    return write_indexed(tmp_path_factory.mktemp("corpus"), mixed(150))


def test_the_scores_file_bears_out_the_printed_figures_and_is_the_same_each_time(corpus, tmp_path):
    found = spamd_json("evaluate", corpus, "--scores", tmp_path / "first")
    rows = [line.split(" ") for line in (tmp_path / "first").read_text().splitlines()]
    assert [(int(row[0]), row[1]) for row in rows] == [(n, label) for n, (label, _) in enumerate(mixed(150))]
    assert all((round(float(score), 2) >= 5) == (verdict == "spam") for _, _, verdict, score in rows)
    assert found["scorers"].keys() == {"filter", "blend", "bayes", "logistic"}
    assert found["scorers"]["filter"]["missed"] == sum(row[1:3] == ["spam", "ham"] for row in rows) < 40
    text = spamd("evaluate", corpus, "--scores", tmp_path / "second").stdout
    assert f"{found['scorers']['bayes']['roca_error_percent']:.4f}" in text
    assert (tmp_path / "first").read_text() == (tmp_path / "second").read_text()


def test_users_share_out_the_mail_and_each_reports_their_own(tmp_path):
    """One user's report decides for their copies at once. Other users' copies wait until three agree."""
    corpus = write_indexed(tmp_path, [("ham", letters.ham(0))] + [("spam", miss(n)) for n in range(130)])
    one, many = (
        spamd_json("evaluate", corpus, "--regime", "cold", "--report-share", 1, "--users", n) for n in (1, 50)
    )
    assert one["reports"] == many["reports"] and many["reports"]["refused"] == 0 < many["reports"]["accepted"]
    assert many["scorers"]["filter"]["missed"] == one["scorers"]["filter"]["missed"] + 2


@pytest.mark.parametrize("users", [0, 1001, "many"])
def test_an_impossible_number_of_users_is_refused(corpus, users):
    done = spamd("evaluate", corpus, "--users", users)
    assert done.returncode == os.EX_USAGE and "--users" in done.stderr


def test_a_configuration_lends_its_settings_but_never_its_database(corpus, tmp_path):
    config = tmp_path / "spamd.yaml"
    config.write_text(f"database: sqlite:///{tmp_path}/spamd.db\npolicy: {{block: [example.org]}}\n")
    assert spamd_json("--config", config, "evaluate", corpus)["scorers"]["filter"]["false_positives"] == 100
    assert list(tmp_path.iterdir()) == [config]


def test_further_labels_are_reported_to_addresses_of_their_own(tmp_path):
    def issue(n):
        return "newsletter", letters.letter(
            f"Issue {n}", "This week in gardening. " * 9, "news@example.net", number=n
        )

    corpus = write_indexed(tmp_path, [issue(n) if n % 4 == 1 else x for n, x in enumerate(mixed(300))])
    found = spamd_json("evaluate", corpus, "--regime", "cold")
    assert found["reports"]["refused"] == 0
    assert found["confusion"]["newsletter"]["newsletter"] > 20
    assert "TRUE \\ GIVEN" in spamd("evaluate", corpus).stdout


def test_a_plot_has_a_curve_for_each_scorer(corpus, tmp_path):
    assert spamd("evaluate", corpus, "--plot", tmp_path / "curves.svg").returncode == 0
    picture = (tmp_path / "curves.svg").read_text()
    assert all(word in picture for word in ("Learning curve", "Spam missed", "blend", "bayes", "logistic"))


def test_a_plot_without_matplotlib_names_the_extra(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib.figure", None)
    with pytest.raises(Failure, match='"plot" extra'):
        Plot(tmp_path / "curves.png")


def test_a_split_takes_any_labels_and_never_tests_on_what_it_trained_on(tmp_path):
    rows = [f"{('red', 'green', 'blue')[n % 3]},{words}" for n in range(150) for words in [f"{n * 7919:x}"]]
    (tmp_path / "noise.csv").write_text("\n".join(["label,text", *rows]))
    found = spamd_json("evaluate", tmp_path / "noise.csv", "--split", 0.8, "--epochs", 3, "--seeds", 3)
    assert (found["train"], found["test"], len(found["accuracy_percent"]["by_seed"])) == (120, 30, 3)
    assert found["accuracy_percent"]["mean"] < 55


def test_a_split_learns_what_can_be_learned(corpus):
    assert "Accuracy 100.0%" in spamd("evaluate", corpus, "--split", 0.8, "--seeds", 1).stdout


@pytest.mark.parametrize(
    ("words", "code", "cause"),
    [
        ("--epochs 3", os.EX_USAGE, "--epochs needs --split"),
        ("--split 0.8 --regime cold", os.EX_USAGE, "--regime does not go with --split"),
        ("--split nan", os.EX_USAGE, "not a number"),
        ("--wrong-share 0.1", os.EX_USAGE, "needs --regime"),
        ("--regime reported", os.EX_DATAERR, "nothing to score"),
        ("--split 0.999", os.EX_DATAERR, "too few to split"),
        ("--spam-label junk", os.EX_DATAERR, "There are: ham, spam"),
        ("--plot curves.doc", os.EX_DATAERR, ".png"),
    ],
)
def test_a_mistake_gets_one_clear_line(corpus, words, code, cause):
    done = spamd("evaluate", corpus, *words.split())
    assert (done.returncode, len(done.stderr.splitlines()), done.stdout) == (code, 1, "")
    assert cause in done.stderr
