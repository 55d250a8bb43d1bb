"""Module 1: patterns and mechanisms."""
