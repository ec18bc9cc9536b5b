"""Numbers the versions of the kernel's behaviour, which are called editions.

A journal must be replayed with the behaviour that wrote it, or it would not lead to the same decisions. So the message
that tells the kernel to begin or resume a run names the engine's edition, which applies from there on. Each constant
between `FIRST` and `LATEST` is the edition that introduced one change of behaviour.
"""

FIRST = 1  # Its journals and snapshots name no edition.
# A straggler is a token that reaches an `n of` join after the join has opened, and is discarded. From this edition on,
# a join whose tokens are cleared by a cancellation still remembers which stragglers are to come.
STRAGGLERS_OUTLAST_CANCELS = 2
# From this edition on, a waiting task of high priority can reserve free resources. See features/reservations.py.
URGENT_REQUESTS_RESERVE = 2
# From this edition on, a duration that a normal distribution makes negative is drawn again, and is no fault.
NORMAL_DURATIONS_ARE_CUT_OFF = 3
# From this edition on, an attempt on the engine's machine takes a job slot for each of its `cores`.
CORES_TAKE_SLOTS = 4
# From this edition on, the fault of a copy gives the name of its item, if that is a record, and not all its fields.
RECORDS_GO_BY_NAME = 4
# From this edition on, comparing a number with a text that spells it is a fault, and no longer finds them unequal.
NUMERALS_ARE_NOT_COMPARED = 4
LATEST = 4
