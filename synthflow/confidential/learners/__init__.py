"""Private classifiers and regressors. Like synthesizers, they reach rows through an Oracle."""
