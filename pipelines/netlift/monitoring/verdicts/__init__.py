"""Ship, hold or stop: an experiment's analysis population, its checks and its decision rule."""
