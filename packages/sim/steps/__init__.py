"""The steps that a run is made of. `table.py` lists them by the names that a trace uses."""
