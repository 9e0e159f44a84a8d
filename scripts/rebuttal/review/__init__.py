"""What is under review, what may leave the machine, and what to believe of a reply."""
