"""Small edits to source. `engine` finds the sites and makes the edits; the others propose them."""
