"""The Gradescope bundle: building it here, and running it there."""
