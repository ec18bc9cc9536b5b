"""Other systems' files, turned into workflows. Nothing here runs a program or contacts a host."""
