import pytest

from dotboard.search import SearchSettings
from dotboard.search.dataset import Dataset, Question, Span
from dotboard.search.engine import Engine
from dotboard.search.evaluation import Outcome, Score, evaluate
from dotboard.search.tuning import SETTINGS, Setting, advise, paired_interval, sign_test


def score_of(text, chunk_len, *questions):
    asked = [Question(query, [[Span("doc", start, end)]]) for query, start, end in questions]
    chunker = Setting("plain", chunk_len, 0).split
    return evaluate(Dataset({"doc": text}, asked), chunker, Engine(SearchSettings()))


def test_a_cut_answer_is_told_from_one_that_was_not_found():
    score = score_of("aaaa bbbb cccc dddd", 10, ("aaaa", 0, 4), ("bbbb", 5, 15), ("aaaa", 15, 19))

    assert score.each("recall_top") == [1, 0.5, 0]
    assert score.each("cut") == [False, True, False]
    assert score.each("not_found") == [False, False, True]
    assert (score.chunks, score.growth) == (2, 1)


def test_recall_stops_at_five_hits_or_at_two_thousand_characters():
    text = ("word " + "x" * 294 + "\n") * 10  # equal chunks, which rank in order

    score = score_of(text, 300, ("word", 1_400, 1_600), ("word", 1_950, 2_050))

    assert score.each("recall_top") == [0.5, 0]
    assert score.each("recall_budget") == [1, 0.5]


def made_up(cut, growth=1.1, recall=0.5):
    return Score([Outcome(1, recall, number < cut, []) for number in range(100)], 1, growth)


def test_the_fewest_cuts_at_an_acceptable_growth_win_and_close_rivals_are_named():
    bloated, best, close, far = SETTINGS[:4]

    advice = advise(
        {bloated: made_up(0, 1.3), close: made_up(4), best: made_up(2), far: made_up(20, 1, 0.6)}
    )

    assert (advice.setting, advice.within_noise, advice.better_recall) == (best, [close], [far])


def test_of_equal_cuts_the_better_recall_wins():
    assert advise({SETTINGS[0]: made_up(1), SETTINGS[1]: made_up(1, 1, 0.6)}).setting == SETTINGS[1]


def test_if_all_grow_too_much_the_least_is_advised():
    advice = advise({SETTINGS[0]: made_up(0, 1.5), SETTINGS[1]: made_up(9, 1.3)})

    assert (advice.setting, advice.growth_is_acceptable) == (SETTINGS[1], False)


def test_the_statistics_agree_with_the_tables():
    assert sign_test([1] * 9 + [0, 0], [0] * 9 + [1, 0]) == pytest.approx(22 / 1024)
    assert sign_test([1, 0], [1, 0]) == 1
    # The mean is 0.5, its standard error 1/6, and Student's t for nine degrees 2.262.
    assert paired_interval([1, 0] * 5, [0] * 10) == pytest.approx((0.123, 0.877), abs=0.001)
    assert paired_interval([1], [0]) == (-1, 1)
