"""What is under review, and what the models are shown of it."""
