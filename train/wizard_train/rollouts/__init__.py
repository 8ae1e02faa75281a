"""Playing the episodes from which a learner gets its `Rollout`."""
