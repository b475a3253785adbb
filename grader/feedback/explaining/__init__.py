"""Turn finished verdicts into what the student is told. Nothing here changes a score."""
