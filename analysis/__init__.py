"""Solves the rules on a program, and presents the rows."""
