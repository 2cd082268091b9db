"""The retro, as a layer above the engine: its type, its named operations and its classes.

No other module of `crdt` imports this folder, but for `Replica`, `ops` and the package's public
names, which put the two together. The server and the client use it to name an operation's parts,
and to give a view its classes.
"""
