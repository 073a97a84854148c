"""The course and the manual as a static site: `python -m scripts.website`. See docs/contributing.md."""
