"""Many runs: the plan, its registration, executors, statistics and the notebook."""
