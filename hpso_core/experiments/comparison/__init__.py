"""The private machinery of `compare`, in the order of its use: entries, prepared, tasks, outcomes, tables."""
