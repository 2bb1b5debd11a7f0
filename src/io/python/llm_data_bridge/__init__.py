"""The parts of bridge.py, under a name that no module of a user has."""
