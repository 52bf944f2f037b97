"""What a study runs on real rows. Only scores leave it, and they are confidential."""
