"""The only code that sees real rows. In a release, nothing leaves it without charged noise."""
