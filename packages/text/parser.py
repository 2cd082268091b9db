"""markdown-it, cut down to finding blocks, so that no text makes it slow."""

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock, table
from markdown_it.token import Token

# Every chunk of a section carries its heading. A whole paragraph above `---` counts as a heading,
# so headings must be cut short.
MAX_HEADING_LEN = 200


def _whole_table(state: StateBlock, first: int, bound: int, silent: bool) -> bool:
    """Make one token for a whole table.

    The library's own rule makes three tokens for each cell, even for cells that are left out.
    """
    if not table(state, first, bound, silent=True):
        return False
    if not silent:
        outer, state.parentType = state.parentType, "table"
        state.line = first + 2
        while state.line < bound and _is_row(state, state.line, bound):
            state.line += 1
        state.push("table", "table", 0).map = [first, state.line]
        state.parentType = outer
    return True


def _is_row(state: StateBlock, line: int, bound: int) -> bool:
    other_blocks = state.md.block.ruler.getRules("blockquote")  # the same ones end a table
    return (
        bool(state.src[state.bMarks[line] : state.eMarks[line]].strip())
        and state.sCount[line] >= state.blkIndent
        and not state.is_code_block(line)
        and not any(begins(state, line, bound, True) for begins in other_blocks)
    )


# Link definitions can take quadratic time, and are paragraphs as far as chunks care.
_PARSER = MarkdownIt().enable("table").disable(["inline", "reference"])
_PARSER.block.ruler.at("table", _whole_table, {"alt": ["paragraph"]})


def parse_blocks(text: str) -> list[Token]:
    return _PARSER.parse(text)


def heading_text(source: str) -> str:
    """A heading as a reader sees it: on one line, without its markup."""
    tokens = _PARSER.inline.parse(" ".join(source.split())[:MAX_HEADING_LEN], _PARSER, {}, [])
    return "".join(token.content for token in tokens if token.type != "html_inline")
