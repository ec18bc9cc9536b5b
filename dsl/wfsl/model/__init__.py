"""The frozen model of a file: workflows, tasks, rules and expressions."""
