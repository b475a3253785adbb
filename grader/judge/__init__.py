"""From observations to a record: verdicts, explanations and points."""
