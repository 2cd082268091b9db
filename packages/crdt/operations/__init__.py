"""The engine's operations. Each is a params class and a pure `(state, params, clock) -> delta`.

Their public face is `dotboard.crdt.ops`.
"""
