"""Draws what users and the host ask for: values, operations, commands and upgrades."""
