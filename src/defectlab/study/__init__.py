"""Settings, runs, claims and reports: what the DVC stages and notebooks call."""
