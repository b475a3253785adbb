"""From finished verdicts to what the student is told. Nothing here changes a score."""
