"""Module 7: choosing a method, and reporting it."""
