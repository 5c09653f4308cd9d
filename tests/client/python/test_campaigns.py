import numpy as np
import pandas as pd
import pytest
from checks import same_partition

import akin
from akin.v1 import campaign_pb2, constraint_pb2


@pytest.fixture
def corners():
    """Four blobs at the corners of a wide rectangle. The obvious split is left and right, not top and bottom."""
    rows = np.arange(400)
    noise = np.random.default_rng(6).uniform(-0.1, 0.1, size=(2, 400))
    return pd.DataFrame({"x": 3 * (rows >= 200) + noise[0], "y": rows % 2 + noise[1], "side": rows % 2})


def by_side(left, right):
    return (float(left["y"]) > 0.5) == (float(right["y"]) > 0.5)


def test_a_callback_answers_a_whole_campaign(client, corners):
    campaign = client.start_campaign(corners, 2, label="side", scale="none", budget=25)
    assert not same_partition(campaign.result().labels, corners.side)
    assert campaign.ask(by_side) == 25
    assert campaign.info().state == campaign_pb2.Campaign.STATE_BUDGET_SPENT
    assert same_partition(campaign.result().labels, corners.side)

    frozen = campaign.snapshot()
    client.delete(campaign.name, force=True)
    assert client.campaigns() == []
    assert list(frozen.predict({"y": [0, 1], "x": [3, 0]})) == list(frozen.labels[:2])


def test_the_callback_sees_the_rows_but_not_their_labels(client, corners):
    seen = []
    client.start_campaign(corners, label="side").ask(lambda left, right: seen.append(left) or "stop")
    assert {name: float(cell) for name, cell in seen[0].cells.items()} == pytest.approx(
        corners.loc[seen[0].index, ["x", "y"]].to_dict())


def test_undo_brings_the_question_back(client, corners):
    replies, asked = iter(["undo", "different", "undo", np.True_, "skip"]), []
    campaign = client.start_campaign(corners)
    assert campaign.ask(lambda left, right: asked.append((left.index, right.index)) or next(replies), 2) == 2
    assert asked[0] == asked[1] == asked[3] != asked[4]
    assert [constraint_pb2.Verdict.Name(entry.verdict) for entry in campaign.history()] == [
        "VERDICT_DIFFERENT", "VERDICT_RETRACTED", "VERDICT_SAME", "VERDICT_SKIP"]


@pytest.mark.parametrize("reply", [None, "no", 0.3])
def test_a_reply_that_is_no_verdict_raises_and_loses_nothing(client, corners, reply):
    replies = iter([True, reply])
    campaign = client.start_campaign(corners)
    with pytest.raises(ValueError, match="A verdict is"):
        campaign.ask(lambda left, right: next(replies))
    assert client.campaign(campaign.name).info().progress.answer_count == 1


def test_a_tool_answers_in_batches_for_its_annotators(client, corners):
    campaign = client.start_campaign(corners, 2, label="side")
    for annotator in ["first", "second"] * 4:
        questions = campaign.next_questions(3, annotator=annotator)
        campaign.submit([(each, by_side(each.left, each.right)) for each in questions], annotator=annotator)
        campaign.release(annotator=annotator)
    assert {entry.annotator for entry in campaign.history()} == {"first", "second"}
    assert same_partition(campaign.result().labels, corners.side)


def test_what_is_known_already_is_added_and_the_history_has_every_page(client, corners):
    campaign = client.start_campaign(corners, 2, label="side")
    campaign.add_labels({0: "bottom", 1: "top"})
    pairs = [(left, right, left % 2 == right % 2) for left in range(2, 10) for right in np.arange(10, 400)]
    campaign.add_pairs(pairs)
    assert len(campaign.history()) == len(pairs) + 1
    assert {cluster.display_name for cluster in campaign.result().info.clusters} == {"bottom", "top"}


def test_a_campaign_that_is_refused_leaves_no_dataset(client, corners):
    with pytest.raises(akin.Error, match="guesswork"):
        client.start_campaign(corners, strategy="guesswork")
    assert client.datasets() == []
