"""From the records and what people decided to the grades. Nothing here runs or writes."""
