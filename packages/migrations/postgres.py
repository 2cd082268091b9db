"""The steps that make a PostgreSQL store's tables. Its version is in `dotboard_version`."""

from .steps import Steps


def without_statistics(table: str, **types: str) -> tuple[str, str]:
    """The statements that keep samples of these columns out of `pg_stats`, where no DELETE reaches.

    Giving a column the type that it has removes the samples taken so far, and rewrites nothing.
    """
    stop = ", ".join(f"ALTER {column} SET STATISTICS 0" for column in types)
    clear = ", ".join(f"ALTER {column} TYPE {type}" for column, type in types.items())
    return f"ALTER TABLE {table} {stop}", f"ALTER TABLE {table} {clear}"


C_TEXT = 'text COLLATE "C"'

STEPS: Steps = {
    1: (
        "CREATE TABLE dotboard_version (version integer NOT NULL)",
        "INSERT INTO dotboard_version VALUES (1)",
        """CREATE TABLE dotboard_boards (
            key bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
            id text COLLATE "C" NOT NULL UNIQUE, seq bigint NOT NULL, hash bytea NOT NULL,
            summary bytea NOT NULL) WITH (fillfactor = 50)""",
        """CREATE TABLE dotboard_log (
            board bigint REFERENCES dotboard_boards ON DELETE CASCADE, seq bigint,
            hash bytea NOT NULL, dot text COLLATE "C" NOT NULL, body bytea NOT NULL, summary bytea,
            PRIMARY KEY (board, seq))""",
        "CREATE INDEX dotboard_log_by_dot ON dotboard_log (dot, board)",
        """CREATE TABLE dotboard_snapshots (
            board bigint PRIMARY KEY REFERENCES dotboard_boards ON DELETE CASCADE,
            seq bigint NOT NULL, data bytea NOT NULL)""",
    ),
    # Release 0.2 made these and left the version at 1, so they may exist already.
    2: (
        """CREATE TABLE IF NOT EXISTS dotboard_labels (
            board bigint REFERENCES dotboard_boards ON DELETE CASCADE, label bytea,
            id text COLLATE "C" NOT NULL, PRIMARY KEY (board, label))""",
        "CREATE INDEX IF NOT EXISTS dotboard_labels_by_age ON dotboard_labels (label, board)",
        "CREATE INDEX IF NOT EXISTS dotboard_labels_by_id ON dotboard_labels (label, id)",
        """CREATE TABLE IF NOT EXISTS dotboard_bookmarks (
            board bigint REFERENCES dotboard_boards ON DELETE CASCADE, feed text COLLATE "C",
            seq bigint NOT NULL, PRIMARY KEY (board, feed)) WITH (fillfactor = 50)""",
        # A restored dump holds another server's transaction ids, so the key has the time too.
        """CREATE TABLE IF NOT EXISTS dotboard_news (
            xid xid8 DEFAULT pg_current_xact_id(), at timestamptz DEFAULT clock_timestamp(),
            boards text[], signals bytea[], PRIMARY KEY (xid, at))""",
    ),
    # Release 0.2 kept a second version, for the tables of step 2.
    3: ("DROP TABLE IF EXISTS dotboard_additions_version",),
    4: (
        "CREATE TABLE dotboard_tombstones (digest bytea PRIMARY KEY)",
        *without_statistics("dotboard_boards", id=C_TEXT, summary="bytea"),
        *without_statistics("dotboard_log", body="bytea", summary="bytea"),
        *without_statistics("dotboard_snapshots", data="bytea"),
        *without_statistics("dotboard_labels", label="bytea", id=C_TEXT),
        *without_statistics("dotboard_news", boards="text[]", signals="bytea[]"),
        """CREATE TABLE dotboard_files (
            board bigint REFERENCES dotboard_boards ON DELETE CASCADE, id text COLLATE "C",
            piece integer, data bytea NOT NULL, PRIMARY KEY (board, id, piece))""",
        # Most large files are compressed already.
        "ALTER TABLE dotboard_files ALTER data SET STORAGE EXTERNAL, ALTER data SET STATISTICS 0",
        """CREATE TABLE dotboard_checkpoints (
            board bigint REFERENCES dotboard_boards ON DELETE CASCADE, seq bigint,
            data bytea NOT NULL, PRIMARY KEY (board, seq))""",
        "ALTER TABLE dotboard_checkpoints ALTER data SET STATISTICS 0",
    ),
}
