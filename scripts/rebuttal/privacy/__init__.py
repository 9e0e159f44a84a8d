"""What is masked in text, withheld from material, and denied to seats and scripts."""
