"""A board's log, the state that it adds up to, and the two rewrites: erasure and forgetting."""
