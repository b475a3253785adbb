"""Turn observations into verdicts, and verdicts, through pytest, into points."""
