"""The steps that make the search index's tables, on SQLite and on PostgreSQL.

The version is `PRAGMA user_version`, or is in `dotboard_search_version`. No step converts what is
indexed: a board that was analysed in another way counts as not indexed, and is indexed anew.
"""

from .postgres import C_TEXT, without_statistics
from .steps import Steps

_ADD_RESTRICTED = (
    "ALTER TABLE dotboard_search_boards ADD COLUMN restricted boolean NOT NULL DEFAULT false"
)

SQLITE_STEPS: Steps = {
    1: (
        """CREATE TABLE dotboard_search_boards (
            number INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE, position TEXT NOT NULL,
            settings TEXT NOT NULL, revision TEXT NOT NULL)""",
        """CREATE TABLE dotboard_search_entities (
            board INTEGER NOT NULL, id TEXT NOT NULL, digest TEXT NOT NULL,
            first_row INTEGER NOT NULL, last_row INTEGER NOT NULL,
            document BLOB NOT NULL, vectors BLOB, PRIMARY KEY (board, id))""",
        # Terms arrive finished, so the tokeniser has only to split at spaces.
        """CREATE VIRTUAL TABLE dotboard_search_chunks USING fts5(
            terms, id UNINDEXED, piece UNINDEXED, tokenize = "ascii tokenchars '+#'")""",
    ),
    # Release 0.2 made these and left the version at 1, so they may exist already.
    2: (
        """CREATE TABLE IF NOT EXISTS dotboard_search_words (
            board INTEGER NOT NULL, word TEXT NOT NULL, term TEXT NOT NULL, backwards TEXT NOT NULL,
            holders INTEGER NOT NULL, PRIMARY KEY (board, word, term)) WITHOUT ROWID""",
        """CREATE INDEX IF NOT EXISTS dotboard_search_endings
            ON dotboard_search_words (board, backwards)""",
        """CREATE TRIGGER IF NOT EXISTS dotboard_search_forget
            AFTER DELETE ON dotboard_search_boards
            BEGIN DELETE FROM dotboard_search_words WHERE board = old.number; END""",
    ),
    3: (
        # Earlier releases did not vacuum a large index after deleting a board.
        "CREATE TABLE owed_vacuums (token INTEGER PRIMARY KEY)",
        "INSERT INTO owed_vacuums SELECT 0 FROM dotboard_search_boards LIMIT 1",
        # Each board has its own totals for BM25.
        "ALTER TABLE dotboard_search_boards ADD COLUMN chunks INTEGER NOT NULL DEFAULT 0",
        "ALTER TABLE dotboard_search_boards ADD COLUMN words INTEGER NOT NULL DEFAULT 0",
        """UPDATE dotboard_search_boards SET (chunks, words) = (
            SELECT count(*),
                total(length(terms) - length(replace(terms, ' ', '')) + (terms != ''))
            FROM dotboard_search_chunks
            WHERE rowid >= number << 36 AND rowid < (number + 1) << 36)""",
        _ADD_RESTRICTED,
    ),
}

POSTGRES_STEPS: Steps = {
    1: (
        "CREATE TABLE dotboard_search_version (version integer NOT NULL)",
        "INSERT INTO dotboard_search_version VALUES (1)",
        """CREATE TABLE dotboard_search_boards (
            number integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY, name text NOT NULL UNIQUE,
            position text NOT NULL, settings text NOT NULL, revision text NOT NULL,
            chunks bigint NOT NULL DEFAULT 0, words bigint NOT NULL DEFAULT 0)""",
        """CREATE TABLE dotboard_search_entities (
            board integer NOT NULL, id text COLLATE "C" NOT NULL, digest text NOT NULL,
            chunks integer NOT NULL, words integer NOT NULL, terms text[] NOT NULL,
            document bytea NOT NULL, vectors bytea, PRIMARY KEY (board, id))""",
        """CREATE TABLE dotboard_search_postings (
            board integer NOT NULL, piece integer NOT NULL, times integer NOT NULL,
            words integer NOT NULL, term text COLLATE "C" NOT NULL, id text COLLATE "C" NOT NULL,
            PRIMARY KEY (board, term, id, piece) INCLUDE (times, words))""",
    ),
    # Release 0.2 made these and left the version at 1, so they may exist already.
    2: (
        """CREATE TABLE IF NOT EXISTS dotboard_search_words (
            board integer NOT NULL REFERENCES dotboard_search_boards ON DELETE CASCADE,
            word text COLLATE "C" NOT NULL, term text COLLATE "C" NOT NULL,
            backwards text COLLATE "C" NOT NULL, holders integer NOT NULL,
            PRIMARY KEY (board, word, term))""",
        """CREATE INDEX IF NOT EXISTS dotboard_search_endings
            ON dotboard_search_words (board, backwards)""",
        """CREATE TABLE IF NOT EXISTS dotboard_search_sequences (
            board integer NOT NULL REFERENCES dotboard_search_boards ON DELETE CASCADE,
            piece integer NOT NULL, id text COLLATE "C" NOT NULL, terms text COLLATE "C" NOT NULL,
            PRIMARY KEY (board, id, piece))""",
    ),
    3: (
        *without_statistics("dotboard_search_boards", name="text"),
        *without_statistics(
            "dotboard_search_entities",
            digest="text",
            terms="text[]",
            document="bytea",
            vectors="bytea",
        ),
        *without_statistics("dotboard_search_postings", term=C_TEXT),
        *without_statistics("dotboard_search_words", word=C_TEXT, term=C_TEXT, backwards=C_TEXT),
        *without_statistics("dotboard_search_sequences", terms=C_TEXT),
        _ADD_RESTRICTED,
    ),
}
