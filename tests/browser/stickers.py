"""What a Python client does beside the page."""

from dotboard.crdt import ops
from tests.live import until


def add(board, text, column="start", color="yellow"):
    return board.do(ops.CreateSticker(text, board.place(column), color)).id


async def id_of(board, text):
    def found():
        return [id for id, sticker in board.view().stickers.items() if sticker.text == text]

    await until(found)
    return found()[0]
