"""From a solution alone to the cases, answers and rules of an assignment."""
