"""Repeated measures: subjects, visits, and wide and long form."""
