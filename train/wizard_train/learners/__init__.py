"""The learning algorithms, and the `Rollout` that they learn from."""
