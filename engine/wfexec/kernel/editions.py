"""The editions of the kernel's rules.

A journal is replayed under the rules by which it was written, or it would not lead to the same decisions. So the input
with which an engine begins or resumes a run names that engine's edition, which holds from there on.
"""

FIRST = 1  # Its journals and snapshots name no edition.
STRAGGLERS_OUTLAST_CANCELS = 2
URGENT_REQUESTS_RESERVE = 2
LATEST = 2
