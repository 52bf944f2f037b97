"""What DPCTGAN and PATECTGAN share. Nothing here sees a real row."""
