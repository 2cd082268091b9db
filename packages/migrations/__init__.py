"""Everything that knows an old stored format, so that no other package has to.

A module for a format, such as a log entry or a snapshot, has pure functions on plain data. They
turn an old form into today's, and the format's reader calls them right after decoding. A module
for a database has one numbered list of steps, which opening the database applies.

Only the newest version of a format is ever written. This package is the lowest layer: it imports
nothing of the project but `errors`, so that a change elsewhere cannot change what old data means.
"""
