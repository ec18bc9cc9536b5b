"""Real time: from a request to a run, and the loop that joins the kernel to its journal and its sites."""
