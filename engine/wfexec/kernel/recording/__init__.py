"""Where the kernel's events go. `recorder.py` says what is told, and a run and a simulation each have a recorder."""
