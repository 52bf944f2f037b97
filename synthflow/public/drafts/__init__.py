"""Schemas for a curator to complete, and the other tools' formats that they can start from."""
