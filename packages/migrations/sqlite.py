"""The steps that make a SQLite store's tables. Its version is `PRAGMA user_version`."""

from .steps import Steps

APPLICATION_ID = int.from_bytes(b"dotB")

STEPS: Steps = {
    1: (
        """CREATE TABLE boards (
            key INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, summary BLOB NOT NULL)""",
        """CREATE TABLE log (
            board INTEGER NOT NULL, seq INTEGER NOT NULL, hash BLOB NOT NULL, dot TEXT NOT NULL,
            body BLOB NOT NULL, summary BLOB, PRIMARY KEY (board, seq)) WITHOUT ROWID""",
        "CREATE INDEX log_by_dot ON log (board, dot)",
        """CREATE TABLE snapshots (
            board INTEGER PRIMARY KEY, seq INTEGER NOT NULL, data BLOB NOT NULL)""",
        f"PRAGMA application_id = {APPLICATION_ID}",
    ),
    # Release 0.2 made these and left the version at 1, so they may exist already.
    2: (
        """CREATE TABLE IF NOT EXISTS labels (
            board INTEGER NOT NULL, label BLOB NOT NULL, id TEXT NOT NULL,
            PRIMARY KEY (board, label)) WITHOUT ROWID""",
        "CREATE INDEX IF NOT EXISTS labels_by_age ON labels (label, board, id)",
        "CREATE INDEX IF NOT EXISTS labels_by_id ON labels (label, id)",
        """CREATE TABLE IF NOT EXISTS bookmarks (
            board INTEGER NOT NULL, feed TEXT NOT NULL, seq INTEGER NOT NULL,
            PRIMARY KEY (board, feed)) WITHOUT ROWID""",
        """CREATE TABLE IF NOT EXISTS news (
            key INTEGER PRIMARY KEY, at_s REAL NOT NULL, boards TEXT, signal BLOB)""",
        "CREATE TABLE IF NOT EXISTS leftovers (board INTEGER PRIMARY KEY)",
    ),
    # Release 0.2 kept a second version, and two triggers that tidied up after processes of 0.1.
    3: (
        "DROP TABLE IF EXISTS additions_version",
        "DROP TRIGGER IF EXISTS board_deleted",
        "DROP TRIGGER IF EXISTS key_reused",
        "ALTER TABLE leftovers RENAME TO unfinished_deletions",
    ),
    # Earlier releases did not vacuum after deleting a board, so a file with boards owes a vacuum.
    4: (
        "CREATE TABLE tombstones (digest BLOB PRIMARY KEY) WITHOUT ROWID",
        "CREATE TABLE owed_vacuums (token INTEGER PRIMARY KEY)",
        "INSERT INTO owed_vacuums SELECT 0 FROM boards LIMIT 1",
        """CREATE TABLE files (
            board INTEGER NOT NULL, id TEXT NOT NULL, piece INTEGER NOT NULL, data BLOB NOT NULL,
            UNIQUE (board, id, piece))""",
        """CREATE TABLE checkpoints (
            board INTEGER NOT NULL, seq INTEGER NOT NULL, data BLOB NOT NULL,
            UNIQUE (board, seq))""",
    ),
    # `log` becomes a view, so an earlier release that is still running can no longer write to it.
    5: (
        "ALTER TABLE log RENAME TO sorted_log",
        """CREATE TABLE recent_log (
            board INTEGER NOT NULL, seq INTEGER NOT NULL, hash BLOB NOT NULL, dot TEXT NOT NULL,
            body BLOB NOT NULL, summary BLOB)""",
        "CREATE VIEW log AS SELECT * FROM sorted_log UNION ALL SELECT * FROM recent_log",
        "CREATE TABLE heads (board INTEGER PRIMARY KEY, seq INTEGER NOT NULL, hash BLOB NOT NULL)",
        """INSERT INTO heads SELECT key, seq, hash FROM boards JOIN sorted_log
            ON board = key AND seq = (SELECT max(seq) FROM sorted_log WHERE board = key)""",
    ),
}
