"""The original tools as baselines. Each lives in an environment of its own, and sees real rows."""
