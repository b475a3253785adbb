"""The tables and pages that a run writes."""
