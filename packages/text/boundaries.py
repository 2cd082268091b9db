"""The places where prose may be cut. A pattern's match ends at such a place."""

import regex

# Scripts written without spaces, in which any character may begin a word.
_SPACELESS = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"
_CLOSERS = r"""[\p{Pe}\p{Pf}"'*_]{0,4}+"""
_STOP = r"[.?!…؟।]"
_WIDE_STOP = rf"[。？！｡](?![。？！]){_CLOSERS}"
# "J. Smith", "Dr. Lee", "e.g. this" and the "2." of a list end no sentence.
_TITLE = r"Mrs?|Ms|Dr|St|Prof|Sr|Mme|Mlle|Hr|Fr"
_LEADS_ON = r"vs|cf|viz|approx|ca|incl|excl|resp|bzw|ggf|vgl|inkl|evtl|sog|напр|см|ул|им"
_ALWAYS = rf"\p{{Lu}}|{_TITLE}|(?i:{_LEADS_ON}|e\.g|i\.e|z\.\s?B|d\.\s?h|т\.\s?[ек])"
_ABBREVIATION = rf"(?:\b(?:{_ALWAYS})|(?:^|\n|\\n) {{0,8}}\d{{1,3}})\."
# These may end a sentence too, as in "She ate a fig." They don't if a number or a small letter
# follows. Nor does a letter before another one, as in "z. B."
_MONTH = r"jan|feb|mar|apr|jun|jul|aug|sept?|o[ck]t|nov|de[cz]|mon|tues?|wed|thu|thurs|fri|sat|sun"
_LABEL = r"figs?|eqs?|nos?|nr|vol|pp|ch|sec|tab|abb|ref|art|рис|стр|табл"
_TRAILING = r"etc|al|inc|ltd|co|corp|dept|jr|min|max|avg|est|usw"
_GOES_ON = (
    rf"(?<=\b(?i:\p{{Ll}}|{_MONTH}|{_LABEL}|{_TRAILING})\.)\s{{1,8}}(?:[\d\p{{Ll}}]|\p{{Lu}}[.\d])"
)
# In pasted JSON and logs, a line ends with a backslash and an "n".
_ESCAPED = r"(?:\\n)"

PARAGRAPH = regex.compile(
    rf"\n[ \t\r]*+\n|{_ESCAPED}{{2,}}|(?:{_STOP}{_CLOSERS}|{_WIDE_STOP})[ \t\r]*+\n"
)
SENTENCE = regex.compile(
    rf"{_STOP}(?<!{_ABBREVIATION})(?!{_GOES_ON}){_CLOSERS}(?:\s++|{_ESCAPED}++)|{_WIDE_STOP}\s*+"
)
LINE = regex.compile(r"\r\n?|\n")
CLAUSE = regex.compile(r"[,;:]\s++|[，；：、]")
WORD = regex.compile(rf"\s++|{_SPACELESS}(?!\p{{P}})|[，；：、]")

_GRAPHEME = regex.compile(r"\X")
_NEVER_JOINED = regex.compile(r"[\p{Grapheme_Cluster_Break=Other}\n]{2}")


def is_grapheme_edge(text: str, at: int, known: int) -> bool:
    """Whether a cut at `at` splits no grapheme, given an edge at or before it."""
    if at in (known, len(text)) or _NEVER_JOINED.match(text, at - 1):
        return True
    return len(_GRAPHEME.findall(text[known : at + 1])[-1]) == 1


def grapheme_end(text: str, start: int) -> int:
    end: int = _GRAPHEME.match(text, start).end()
    return end
