"""The forms of names, ids and numbers.

Whatever is sorted is ASCII, and numbers stay below 2^53, so that Python and JavaScript agree.
"""

MAX_INT = 2**53 - 1
MAX_KEY_LEN = 1024


def _numbers_up_to(limit: int) -> str:
    """A pattern for the decimal numbers from 1 to `limit`."""
    digits = str(limit)
    choices = [f"[1-9][0-9]{{0,{len(digits) - 2}}}"]
    for at, digit in enumerate(map(int, digits)):
        lowest = 0 if at else 1
        if digit > lowest:
            choices.append(f"{digits[:at]}[{lowest}-{digit - 1}][0-9]{{{len(digits) - at - 1}}}")
    return "|".join([*choices, digits])


ACTOR_PATTERN = COLUMN_PATTERN = "[A-Za-z0-9_-]{1,32}"
DOT_PATTERN = f"{ACTOR_PATTERN}:(?:{_numbers_up_to(MAX_INT)})"
KEY_PATTERN = f"[0-9A-Za-z]{{1,{MAX_KEY_LEN}}}(?<!0)"
NAME_PATTERN = "[A-Za-z][A-Za-z0-9_-]{0,31}"
"""The name of a schema, a kind, a field or a phase."""
CUSTOM_PATTERN = r"x\.[A-Za-z0-9_.-]{1,62}"
"""The name of a custom field, which one board declares in its settings."""
