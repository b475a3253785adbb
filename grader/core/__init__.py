"""What every floor shares: the record, values, cases, sources, edits and errors."""
