"""The retro, as a layer above the engine: its type, its named operations and its classes.

No module of the engine imports this folder. `Replica`, `ops` and the package's other public names
put the two together.
"""
