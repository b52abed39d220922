"""The parts of the worker for Python entries."""
