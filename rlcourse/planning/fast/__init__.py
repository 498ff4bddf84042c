"""What makes the planners quick. It finds the same answers as the sweeps in `backups.py`."""
