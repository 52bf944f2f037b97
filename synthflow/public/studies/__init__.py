"""The form of a study's results. The code is public; the figures that it carries never are."""
