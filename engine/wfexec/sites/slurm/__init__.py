"""A Slurm cluster, reached through its own commands and a shared file system. Each attempt is one job."""
