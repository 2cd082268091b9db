"""What a file may hold, beyond the limits of a board. Each is checked before the work it bounds."""

from .errors import ExchangeError

MAX_FILE_BYTES = 128 * 1024 * 1024
MAX_UNPACKED_BYTES = 64 * 1024 * 1024
"""All the parts of a workbook, which is a zip archive."""
MAX_LINES = 1_000_000
MAX_VALUES = 5_000_000
"""The values of a JSON document, or the cells of a table."""
MAX_TABLE_WIDTH = 1_000
MAX_VARIANTS = 500
"""The variants of one text. The time to join them grows with the square of their number."""
MAX_VOTES = 100_000
MAX_OPERATIONS = 1_000_000


def check_text_size(characters: int, where: str) -> None:
    """A file may spell a text once and use it many times. It may stand for no more than a file."""
    if characters > MAX_FILE_BYTES:
        raise ExchangeError(f"{where}: the file makes more than {MAX_FILE_BYTES >> 20} MiB of text")
