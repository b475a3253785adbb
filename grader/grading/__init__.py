"""Put the stages together, for one submission and for many at once."""
