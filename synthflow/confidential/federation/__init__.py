"""Sites that keep their rows. Each has an Oracle of its own, and only noisy answers leave it."""
