"""A table in parts, which stay where they were read: in this process, or on a cluster's workers.

Only the client knows whose row each is, and only it draws secret numbers. What a worker does
follows from its files and its orders alone, so one that takes over from another does the same.
"""
