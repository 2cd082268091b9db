"""What a frame of a drag costs the page, in Chromium: `python -m benchmarks.page`."""
