"""grade: the authoring API."""
