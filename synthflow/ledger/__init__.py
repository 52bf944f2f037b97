"""The ledger: what each group of patients has paid so far, and the cap on it."""
