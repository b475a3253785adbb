"""Turn verdicts into what a student reads."""
