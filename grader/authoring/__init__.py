"""What an author runs: start an assignment, generate its files, measure its rules."""
