"""Dates as trackers and spreadsheets spell them. The order of day and month is never guessed."""

import re
from contextlib import suppress
from datetime import date

from .errors import ExchangeError, quoted

DATE_ORDERS = {"dmy": "day/month/year", "mdy": "month/day/year", "ymd": "year/month/day"}

_MONTHS = "january february march april may june july august september october november december"
_MONTH_NUMBERS = {
    name[:length]: str(number)
    for number, name in enumerate(_MONTHS.split(), 1)
    for length in range(3, 10)
}
_PART = r"(?:([0-9]{1,4})(?:st|nd|rd|th)?|([a-z]{3,9}))"
_GAP = r"[-/.,\s年月년월]{1,3}"
_DATE = re.compile(
    rf"""(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]{{0,6}}[.,]?\s)? {_PART}{_GAP}{_PART}{_GAP}{_PART}
    [.日일]? (?:(?:t|,?\s(?:at\s)?)[0-9]{{1,2}}:[0-9]{{2}}.{{0,30}})?""",
    re.VERBOSE,
)
_IN_FIGURES = re.compile(r"[0-9]{1,2}[-/.\s]+[0-9]")


def readings(text: str) -> dict[str, date]:
    """The day that a text names under each order that fits it. A time of day is ignored."""
    if not (found := _DATE.fullmatch(text.lower())):
        return {}
    parts = [part for part in found.groups() if part]
    days = {}
    for order in DATE_ORDERS:
        day, month, year = (parts[order.index(letter)] for letter in "dmy")
        # Jira and spreadsheets write 02/Mar/27, and none of them writes 27/Mar/02 for that day.
        if len(year) in (2, 4) and not (order == "ymd" and month.isalpha() and len(year) == 2):
            with suppress(ValueError):
                century = 0 if len(year) == 4 else 2000 if int(year) < 69 else 1900  # as in POSIX
                number = int(_MONTH_NUMBERS.get(month, month))
                days[order] = date(century + int(year), number, int(day))
    return days


def read_dates(texts: dict[str, str], order: str | None, remarks: list[str]) -> dict[str, date]:
    """The day of each text that is a date. `texts` tells where in one file each of them stands.

    03/04/2025 is read in the given `order`, or in the only one that fits the file's other dates.
    """
    read = {text: days for text in texts if (days := readings(text))}
    doubtful = {text: days for text, days in read.items() if len(set(days.values())) > 1}
    numeric = [text for text in read if text in doubtful or _IN_FIGURES.match(text)]
    if doubtful and order is None:
        where = texts[first := next(iter(doubtful))]
        fitting = set(DATE_ORDERS).intersection(*map(read.__getitem__, numeric))
        if len(fitting) != 1:
            options = (f"--date-order {name} for {day}" for name, day in read[first].items())
            message = f"the date {quoted(first)} can be read in more than one way"
            raise ExchangeError(f"{where}: {message}: give {', or '.join(options)}")
        [order] = fitting
        remarks.append(
            f"{where}: {quoted(first)} was read as {DATE_ORDERS[order]}, "
            "the only order that fits all the dates in the file"
        )
    for text in numeric if order else ():
        if order not in read[text]:
            raise ExchangeError(f"{texts[text]}: {quoted(text)} is no date in the order {order}")
    return {text: days.get(order or "") or min(days.values()) for text, days in read.items()}
