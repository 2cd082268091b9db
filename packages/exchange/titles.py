"""From the words that people put above a column to its id."""

import re
import unicodedata
from collections.abc import Collection, Container, Iterable

from ..crdt.values import custom_name_fault

_ACTIONS = "actions action-items action-points next-steps tasks to-do todo to-dos todos follow-ups"
_RETRO = """
start stop continue start-doing stop-doing continue-doing keep-doing keep drop add improve
mad sad glad liked learned learnt lacked longed-for went-well what-went-well to-improve
what-went-wrong went-wrong what-didn-t-go-well what-could-be-improved kudos
strengths weaknesses opportunities threats
"""
_USUAL_NAMES = frozenset([*_ACTIONS.split(), *_RETRO.split()])
_TO_DO = re.compile("tasks?|to-?dos?(-(list|in|for|next)(-.*)?)?")
_ACTION = re.compile(
    rf"{_TO_DO.pattern}|((corrective|agreed|follow-up|open|new)-)?actions?|follow-?ups?"
    r"|(.*-)?(action-(item|point|plan)s?|next-steps?|work-items?)(-.*)?"
)
_STAGES = frozenset(["doing", "in-progress", "done", "backlog"])
_WAITING = "no-status icebox backlog new open not-started to-do todo selected-for-development ready"
_NOT_BEGUN = _WAITING.split()
_DROPPED = frozenset(["cancelled", "canceled", "won-t-do", "rejected"])
_ATTENDANCE = re.compile("attend(ance|ees|ing)|participants|roll-call")
_REMARK = re.compile(r"(?<=\w)[\s*_:]{0,4} [(\[].*")
TOTALS = frozenset(["total", "totals", "total-votes", "grand-total", "sum"])
DONE = frozenset(["done", "completed", "complete", "closed", "resolved"])
_MAX_ID_LEN = 32


def slug(title: str) -> str:
    """`🚀 Café Ideas!` is `cafe-ideas`. A title in another script has an empty slug."""
    plain = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", title[:200].casefold()))
    words = re.findall(r"[^\W_]+", re.sub(r"^:[a-z_]+:(?=\s*\w)|ℹ", "", plain))
    joined = "-".join(words)
    return joined[:_MAX_ID_LEN].rstrip("-") if joined.isascii() else ""


def is_usual(title: str) -> bool:
    """Whether retrospectives commonly have a column of this name. It settles doubtful layouts."""
    return len(title) < 40 and slug(title) in _USUAL_NAMES


def means_actions(title: str) -> bool:
    """A remark in brackets may follow, as in `Action items (name an owner for each)`."""
    title = _REMARK.sub("", title[:200])
    return len(title) < 60 and _ACTION.fullmatch(slug(title)) is not None


def action_titles(titles: Collection[str]) -> set[str]:
    """The titles that announce actions. Beside "Doing" or "Done", "To do" is an ordinary column."""
    has_stages = any(map(is_stage, titles))
    return {t for t in titles if means_actions(t) and not (has_stages and _TO_DO.match(slug(t)))}


def is_stage(title: str) -> bool:
    return slug(title) in _STAGES


def stage_of(status: str) -> int:
    """Sorts statuses as work goes through them. An unknown one is work in progress."""
    name = slug(status) if status else "no-status"
    if name in _NOT_BEGUN:
        return _NOT_BEGUN.index(name) - len(_NOT_BEGUN)
    return 3 if name in _DROPPED else 2 if name in DONE else 0 if name in _STAGES else 1


def is_usual_status(status: str) -> bool:
    return slug(status) in {*_NOT_BEGUN, *_STAGES, *DONE, *_DROPPED}


def means_attendance(title: str) -> bool:
    return _ATTENDANCE.fullmatch(slug(title)) is not None


def means_people(title: str) -> bool:
    """A retro may also have a column called "People" or "Present"."""
    return means_attendance(title) or slug(title) in ("present", "absent", "people")


def custom_name(header: str, taken: Collection[str]) -> str:
    """`Story points` is `x.story-points`."""
    header = header.lower() if header.startswith("X.") else header
    if custom_name_fault(header) or header in taken:
        return f"x.{free_id(header, [name[2:] for name in taken], 'field')}"
    return header


def free_id(title: str, taken: Container[str], fallback: str = "column") -> str:
    id = stem = slug(title) or fallback
    number = 1
    while id in taken:
        number += 1
        id = f"{stem[: _MAX_ID_LEN - 4]}-{number}"
    return id


def folded(title: str) -> str:
    """Equal for two spellings of one title."""
    return " ".join(unicodedata.normalize("NFC", title).casefold().split())


def ids_to_state(columns: Iterable[tuple[str, str]]) -> set[str]:
    """The columns that a reader could not tell, or tell apart, by their titles alone."""
    ids: set[str] = set()
    titles, stated = set(), set()
    for id, title in columns:
        if id != free_id(title, ids) or folded(title) in titles:
            stated.add(id)
        ids.add(id)
        titles.add(folded(title))
    return stated
