"""Run code within limits."""
