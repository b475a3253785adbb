"""A case, a batch of them packed for the child, and how one is written for people."""
