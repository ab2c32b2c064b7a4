from tests.rigs.soak import soak


def test_kill_9_loses_no_acknowledged_message_or_lesson(tmp_path):
    result = soak(tmp_path, kills=5)
    assert result["messages acknowledged"] > 0 < result["reports acknowledged"]
    assert (result["messages lost"], result["messages bounced"], result["reports lost"]) == (0, 0, 0)
    assert result["recovered model scores as a rebuilt one"]
