"""From observations to verdicts, and from verdicts, through pytest, to points."""
