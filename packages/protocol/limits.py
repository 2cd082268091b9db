"""The limits of the wire and of a board. Those of a field's value are in its schema."""

PROTOCOL_VERSION = 1
READS = 3
"""What a client must say that it `reads`. Older clients give authors away, and are closed."""

MAX_FRAME_BYTES = 256 * 1024
"""One WebSocket message from a client."""
MAX_SERVER_FRAME_BYTES = 512 * 1024
"""Some ASGI servers take no more than 1 MiB, so a larger frame is sent in fragments."""
MAX_FRAME_MESSAGES = 500
MAX_DEPTH = 16
"""How deep the arrays and maps of a frame may nest."""
MAX_OUTBOX = 10_000
MAX_TRANSACTION_OPERATIONS = 1_000
MAX_TRANSACTION_BYTES = 2 * 1024 * 1024
"""The deltas of one transaction, as JSON. They may take any number of frames."""
MAX_TRANSACTION_PARTS = 5_000
"""Each part is a record, and the commits of all other boards wait while those are stored."""
MAX_ENTITIES = 100_000
MAX_LAMPORT_JUMP = 100_000
MAX_SPLICE_RANGES = 2_000
"""An operation is applied in one step, and every other board waits for that."""
MAX_VARIANTS = 128
"""Concurrent values of one field. The cost of an edit grows with them, so they are bounded."""
MAX_UNVOTES = 100
"""How often one vote may be taken back. Each of the voter's devices may do so once."""
MAX_COLUMNS = 100
MAX_CUSTOM_FIELDS = 32
MAX_VOTE_LIMIT = 1_000
MAX_MEMBERS = 10_000
"""Viewers are signed in only while half of these places are free."""
MAX_INVITES = 200
MAX_METADATA = 32
MAX_TIMER_S = 24 * 3600
MAX_PRESENCE_BYTES = 1_024
"""What one connection shares with `set_presence`, as JSON."""
MAX_TOKEN_LEN = 8_192
MAX_QUERY_LEN = 2_000
MAX_HITS = 100
MAX_NEIGHBOURS = 5
MAX_REVISIONS = 500
"""An answer to a question about history is full at this many revisions."""
MAX_HISTORY_LEN = 4_000_000
"""It is also full when its revisions of shared texts hold this many characters."""
MAX_ACTIVITY = 500
"""The most changes that one question may ask for."""

MAX_STATE_BYTES = 1 << 30
"""What a snapshot may decompress to."""
