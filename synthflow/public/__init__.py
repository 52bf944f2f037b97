"""What needs no protection: schemas, jobs, accounting, fitted models and the release format."""
