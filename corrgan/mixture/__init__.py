"""Named variables whose matrices pass through states: a mixture on their square roots."""
