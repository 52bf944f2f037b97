"""Exact comparisons with real rows. They are for the curator, and no release may use them."""
