"""Fold away the differences of spelling that a reader ignores, in every script."""

import unicodedata
from functools import lru_cache

import regex

MAX_WORD_LEN = 64

# Besides hyphens, the joiners and the tatweel: spaces and punctuation that normalising can
# make, as of ½, which would split a term in the index.
_NOT_IN_A_TERM = regex.compile(
    r"[\s\xad\u2010\u200c\u200d\u0640[\x00-\x7f--[a-z0-9'+#]]]", regex.VERSION1
)
_OTHER_DIGIT = regex.compile(r"[\d--0-9]", regex.VERSION1)
_MARK = regex.compile(
    r"(?!(?<=и)\u0306)["  # the breve of й is part of the letter
    r"\u0300-\u036f"  # accents
    r"\u0591-\u05c7"  # Hebrew vowel points
    r"\u064b-\u065f\u0670"  # Arabic vowel points, hamza and madda
    r"\p{Canonical_Combining_Class=Nukta}]"
)
_SAME_LETTER = str.maketrans(
    {"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe"}
    | {"\u0671": "\u0627"}  # alef wasla is alef
    | {"\u06a9": "\u0643"}  # Persian kaf is Arabic kaf
    | dict.fromkeys("\u06cc\u0649", "\u064a")  # Persian yeh and alef maksura are yeh
    | dict.fromkeys("\u0629\u06c1\u06d5", "\u0647")  # teh marbuta and other forms of heh are heh
    | {"\u0901": "\u0902"}  # candrabindu is often written as anusvara
)


@lru_cache(maxsize=10_000)
def normal(word: str) -> str:
    """Without case, width and invisible characters, and with ASCII digits."""
    folded = unicodedata.normalize("NFKC", word.replace("’", "'")).casefold()
    folded = _OTHER_DIGIT.sub(lambda digit: str(unicodedata.decimal(digit[0], digit[0])), folded)
    return str(_NOT_IN_A_TERM.sub("", folded))[:MAX_WORD_LEN]


def bare(word: str) -> str:
    """A normal word without its accents and other optional marks."""
    if word.isascii():
        return word
    stripped = _MARK.sub("", unicodedata.normalize("NFD", word))
    return unicodedata.normalize("NFC", stripped).translate(_SAME_LETTER)
