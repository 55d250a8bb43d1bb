"""Module 2: conventional methods."""
