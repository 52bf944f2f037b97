"""The Oracle's side of training. Everything here holds real rows, or what was learned from them."""
