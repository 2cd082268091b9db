import pytest

from dotboard.text import split_markdown


def first_chunk(text):
    return split_markdown(text, chunk_len=36, overlap=0)[0].text


@pytest.mark.parametrize(
    "words",
    [
        *("Dr. Lee", "J. Lee", "e.g. Lee", "E.g. Lee", "3.14 Lee", "Prof. Lee", "approx. Ten"),
        *("fig. 3", "Fig. A1", "Jan. 5", "Sept. 2024", "no. 7", "p. 12", "etc. and", "et al. say"),
        *("z. B. Lee", "z.B. Lee", "d. h. Lee", "u. a. die", "bzw. Lee", "т. е. Ли", "рис. 2"),
    ],
)
def test_an_abbreviation_ends_no_sentence(words):
    assert first_chunk(f"It is just so. Ask {words} about all of the rest") == "It is just so. "


@pytest.mark.parametrize("word", ["fig.", "Jan.", "etc.", "no.", "config.", "Africa.", "x."])
def test_a_word_that_can_stand_last_ends_a_sentence_before_a_capital(word):
    assert first_chunk(f"It is just so. Ask {word} Then do all of the rest").endswith(f"{word} ")
