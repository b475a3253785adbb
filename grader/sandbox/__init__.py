"""The judge's side of the process boundary."""
