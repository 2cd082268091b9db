"""The fourth lattice: text that merges by character. docs/spec/text.md defines it.

| Module | Holds |
|---|---|
| `value` | a text as a state and the wire have it |
| `ranges` | finding ids among runs and ranges, and cutting runs |
| `removals` | who has removed which characters, and which of those show again |
| `live` | a text that deltas join into in place |
| `spans` | the parts of the tree, by the ids of their characters |
| `tree` | the order of the characters, from what each hangs on |
| `sequence` | that order by position |
"""
