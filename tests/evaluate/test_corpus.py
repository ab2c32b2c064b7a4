import pytest

from spamd.evaluate.corpus import read_corpus
from spamd.failures import BadInput, MissingInput
from tests.evaluate.corpora import mixed, write_indexed
from tests.rigs import letters

TEXTS = [("ham", 'Lunch, at "noon"?\nCafé 北京'), ("spam", "Win; now"), ("ham", "Minutes")]
TABLE = 'label,text\nham,"Lunch, at ""noon""?\nCafé 北京"\nspam,"Win; now"\nham,Minutes\n'


def messages(path, **options):
    return [(sample.label, sample.raw()) for sample in read_corpus(path, **options)]


def texts(folder, data, **options):
    (folder / "texts.csv").write_bytes(data.encode() if isinstance(data, str) else data)
    return [(sample.label, sample.content) for sample in read_corpus(folder / "texts.csv", **options)]


def dated(day, subject):
    return f"Received: by mx; {day} Mar 2026 09:00:00 +0000\nSubject: {subject}\n\nHi\n".encode()


@pytest.mark.parametrize("named", ["", "full", "full/index"])
def test_a_trec_corpus_is_found_from_any_of_its_levels(tmp_path, named):
    (write_indexed(tmp_path, mixed(3)) / "index").unlink()
    (tmp_path / "full").mkdir()
    (tmp_path / "full/index").write_text("spam ../data/0\nham ../data/1\nham ../data/2\n")
    assert messages(tmp_path / named) == mixed(3)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_an_index_saved_on_windows_reads_the_same(tmp_path, encoding):
    index = write_indexed(tmp_path, mixed(3)) / "index"
    index.write_bytes("# mail\r\nSPAM\tdata\\0 \r\n\r\nHam  data/1\r\nham data/2".encode(encoding))
    assert messages(tmp_path) == mixed(3)


@pytest.mark.parametrize(
    ("index", "cause"),
    [
        ("ham data/0\nspam data/9\n", "line 2: there is no file"),
        ("ham data/0\nspam\n", "line 2: expected a label"),
        ("Ham data/0\nSpam data/1\nHAM data/0\n", "line 3: .* use full/index"),
        ("ham data/0\nham data/1\n", "only one label"),
        ("\n", "holds no messages"),
    ],
)
def test_a_faulty_index_is_refused_with_its_cause(tmp_path, index, cause):
    (write_indexed(tmp_path, mixed(3)) / "index").write_text(index)
    with pytest.raises((BadInput, MissingInput), match=cause):
        read_corpus(tmp_path)


@pytest.mark.parametrize(
    "data",
    [
        TABLE,
        TABLE.encode("utf-8-sig"),
        TABLE.encode("utf-16"),
        TABLE.replace("\n", "\r\n"),
        TABLE.replace("label,", "Label;").replace("am,", "am;"),
        TABLE.replace("label,", "label\t").replace("am,", "AM\t"),
        "Our mail, 2026\n\n" + TABLE.replace("spam,", ",\n\nspam,"),
        TABLE.replace("label", "gender"),
        'id,Message,Category\n1,"Lunch, at ""noon""?\nCafé 北京",ham\n2,Win; now,spam\n3,Minutes,ham',
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, data):
    assert texts(tmp_path, data) == TEXTS


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ("ham,Lunch\nspam,Win\n", "no header line"),
        ("label,text\nham,Lunch\nspam,Win, now\n", "line 3: the header has 2 cells"),
        ('label,text\nham,"Lunch\nspam,Win\n', "line 2: .* double quote"),
        ("label,text\nham,Lunch\n,Win\n", 'line 3: the column "label" is empty'),
        ("label,text,text\nham,a,b\n", "same name"),
        (TABLE.encode("gb18030"), "Save it as UTF-8"),
        ("id,text\n" + "".join(f"{n},Hello\n" for n in range(40)), "40 different labels"),
    ],
)
def test_a_faulty_table_is_refused_with_its_cause(tmp_path, data, cause):
    with pytest.raises(BadInput, match=cause):
        texts(tmp_path, data)


def test_columns_and_the_spam_label_can_be_named(tmp_path):
    found = texts(tmp_path, "v1,v2,text\n0,Lunch,x\n1,Win,y\n", columns=("V1", "v2"), spam_label="1")
    assert found == [("ham", "Lunch"), ("spam", "Win")]


def test_a_table_sorted_by_label_is_mixed(tmp_path):
    found = texts(tmp_path, "label,text\nham,a\nham,b\nspam,c\nspam,d\n")
    assert [text for _, text in found] == ["a", "c", "b", "d"]


def test_folders_give_their_names_as_labels_and_are_mixed_oldest_first(tmp_path):
    for label, days in (("Ham", (9, 3)), ("newsletter", (5,))):
        (tmp_path / label).mkdir()
        for number, day in enumerate(days):
            (tmp_path / label / f"{number}.eml").write_bytes(dated(day, label))
    (tmp_path / "spam.mbox").write_bytes(b"From a Mon Mar  2 09:00:00 2026\n" + dated(1, "Win"))
    (tmp_path / "README").write_text("Mail of March.\n")
    assert messages(tmp_path) == [
        ("ham", dated(3, "Ham")),
        ("newsletter", dated(5, "newsletter")),
        ("spam", dated(1, "Win")),
        ("ham", dated(9, "Ham")),
    ]


def test_a_maildir_is_labelled_as_import_would(tmp_path):
    for folder, raw in (
        ("cur", letters.ham(1)),
        (".Junk/cur", letters.spam(1)),
        (".Sent/cur", letters.ham(2)),
    ):
        (tmp_path / folder).mkdir(parents=True)
        (tmp_path / folder / "1.host:2,S").write_bytes(raw)
    assert messages(tmp_path) == [("ham", letters.ham(1)), ("spam", letters.spam(1))]
