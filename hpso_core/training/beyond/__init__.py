"""Trainers that are not in the paper: restarts, which are the fair control, and HPSO+."""
