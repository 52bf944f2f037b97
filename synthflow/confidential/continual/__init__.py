"""Tables that grow: one charge for a horizon of nights, by running totals of fixed questions."""
