"""Public results as HTML. Nothing here can import the code that sees real rows."""
