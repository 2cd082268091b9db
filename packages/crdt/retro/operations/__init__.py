"""The retro's named operations. Each makes the delta of a `Create` or a `Write`."""
