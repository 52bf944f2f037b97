"""The jobs that users run, each written once for the command line, Python and Prefect."""
