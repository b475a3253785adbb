"""Makes the tables and pages that a run writes."""
