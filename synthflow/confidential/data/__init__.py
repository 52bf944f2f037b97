"""From files and DataFrames to typed tables. How a cell is read depends on no other row."""
