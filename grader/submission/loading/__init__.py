"""Turn a submission into a program that loads, or find the reason why it does not."""
