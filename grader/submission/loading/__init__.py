"""From a submission to a program that loads, or to the reason why it does not."""
