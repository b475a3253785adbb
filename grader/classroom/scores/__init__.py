"""Works out the grades from the records and what people decided. Nothing here runs or writes."""
