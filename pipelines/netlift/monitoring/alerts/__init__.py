"""Alerts on metrics that fall and sources that go quiet: detection, stored state and delivery."""
