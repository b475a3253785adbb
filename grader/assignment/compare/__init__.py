"""Compare what a call did with what it should do: values, printed text, files and odds."""
