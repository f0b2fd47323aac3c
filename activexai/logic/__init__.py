"""Formulas, decision diagrams and SAT. Imports nothing else of ours."""
