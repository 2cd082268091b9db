"""Read documents and questions to tune on: a folder with `docs/` and `questions.jsonl`."""

import codecs
import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from .errors import SearchError


class Span(NamedTuple):
    doc: str
    start: int
    end: int


@dataclass(frozen=True, slots=True)
class Question:
    text: str
    answer: list[list[Span]]  # its parts; a quoted part counts in any place where it stands


@dataclass(frozen=True, slots=True)
class Dataset:
    docs: dict[str, str]
    questions: list[Question]


def read_dataset(path: Path) -> Dataset:
    """`path` is the folder, or the file of questions in it."""
    file = path / "questions.jsonl" if path.is_dir() else path
    folder = file.parent / "docs"
    if not file.is_file() or not folder.is_dir():
        raise SearchError(f"{path} is not a data set: a folder with docs/ and questions.jsonl")
    docs = {}
    for doc in sorted(folder.rglob("*")):
        name = doc.relative_to(folder)
        if doc.is_file() and not any(part.startswith(".") for part in name.parts):
            if re.search("[\ud800-\udfff]", str(name)):
                raise SearchError(f"the name of {str(doc)!a} is not UTF-8: rename it")
            docs[name.as_posix()] = read_text(doc)

    questions = []
    for number, line in enumerate(re.split(r"\r\n?|\n", read_text(file)), 1):
        try:
            if line.strip():
                questions.append(_question(json.loads(line), docs))
        except (json.JSONDecodeError, RecursionError):
            raise SearchError(f"{file}, line {number}: expected one JSON object a line") from None
        except ValueError as error:
            raise SearchError(f"{file}, line {number}: {error}") from None
    if not questions:
        raise SearchError(f"{file} has no questions")
    return Dataset(docs, questions)


def read_text(path: Path) -> str:
    """Line endings are kept, since offsets count them. A byte-order mark is not."""
    data = path.read_bytes()
    is_utf16 = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        text = data.decode("utf-16" if is_utf16 else "utf-8-sig")
    except UnicodeDecodeError as error:
        raise SearchError(f"{path} is not UTF-8 (see byte {error.start}): save it so") from None
    if "\0" in text:
        raise SearchError(f"{path} holds NUL, so it is not text: save it as UTF-8")
    return text


def _question(row: Any, docs: dict[str, str]) -> Question:
    text = row.get("question") if isinstance(row, dict) else None
    if not isinstance(text, str) or not text.strip():
        raise ValueError('expected an object with the text of a "question"')
    if (doc := row.get("doc")) is not None:
        name = str(doc).replace("\\", "/")
        name = name if name in docs else name.removeprefix("docs/")
        if name not in docs:
            raise ValueError(f"there is no document {doc!r} in docs/")
        docs = {name: docs[name]}

    if spans := row.get("spans"):
        if len(docs) != 1:
            raise ValueError('"spans" need the name of their "doc"')
        [(name, source)] = docs.items()
        return Question(text, [[_span(span, name, source)] for span in _listed(spans)])
    if quotes := row.get("answer") or row.get("answers"):
        return Question(text, [_quoted(quote, docs) for quote in _listed(quotes)])
    raise ValueError('expected "spans", as [[start, end]], or an "answer" quoted from a document')


def _listed(value: object) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _span(span: Any, name: str, source: str) -> Span:
    if not isinstance(span, list) or [type(offset) for offset in span] != [int, int]:
        raise ValueError(f"each span is [start, end] in whole numbers, not {span!r:.60}")
    start, end = span
    if not 0 <= start < end <= len(source):
        raise ValueError(f"the span {span} is empty or outside {name!r} (0 to {len(source)})")
    text = source[start:end]
    if text.isspace():
        raise ValueError(f"the span {span} holds only white space")
    start += len(text) - len(text.lstrip())
    return Span(name, start, start + len(text.strip()))


def _quoted(quote: object, docs: dict[str, str]) -> list[Span]:
    if not isinstance(quote, str) or not quote.strip():
        raise ValueError(f"an answer is text quoted from a document, not {quote!r:.60}")
    words = r"\s+".join(map(re.escape, quote.split()))
    for pattern in (rf"(?<!\w){words}(?!\w)", words):  # "24" should not be found in "1924"
        spans = [
            Span(name, *found.span())
            for name, source in docs.items()
            for found in re.finditer(pattern, source)
        ]
        if spans:
            return spans
    where = repr(next(iter(docs))) if len(docs) == 1 else "any document"
    raise ValueError(f"the answer {quote!r:.60} is not in {where}: quote it exactly")
