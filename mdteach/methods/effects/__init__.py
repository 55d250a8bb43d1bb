"""What a fitted model implies: group means, their differences and survival curves."""
