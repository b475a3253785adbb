"""The commands, the two students' pages, the bundles and the pytest plugin."""
