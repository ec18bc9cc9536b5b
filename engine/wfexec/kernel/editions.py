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
# From this edition on, a new set-up takes the place of what was left of one that was interrupted.
SETUPS_BEGIN_AFRESH = 5
# From this edition on, a resumed run's clock goes through the time in which it had no engine. See features/absences.py.
ABSENCES_ARE_RETRACED = 5
# From this edition on, a task that is tried again obeys the rules that were aimed at it while it lay failed.
RETRIES_OBEY_RULES = 5
# From this edition on, a retry opens a rule with a `while` again only if that rule's delay was withdrawn.
GUARDED_RULES_ACT_ONCE = 5
# From this edition on, an activation that fails or is cancelled gives back what it `keeps`.
ONLY_SUCCESS_KEEPS = 5
# From this edition on, the count of an `enough` or an `at least` also holds for an empty list.
EMPTY_LISTS_ARE_COUNTED = 5
# From this edition on, a join that looks ahead also waits for what its workflow's own `send` can still bring.
JOINS_AWAIT_SENDERS = 5
# From this edition on, a failure holds back only the tasks that do work. See features/failing_work.py.
FAILURES_HOLD_ONLY_WORK = 5
# From this edition on, `runs` counts an activation that is tried again once in each state, and no longer as failed.
RETRIES_COUNT_ONCE = 5
# From this edition on, what was kept inside a compound task or by the copies of a `for each` is given back if that does
# not succeed. So that the right units remain, a `releases` gives back those that were kept nearest to it.
KEEPING_IS_NESTED = 5
# From this edition on, the `n of` of a `cancels` rule no longer awaits the stragglers that this rule has cancelled.
CANCELLED_STRAGGLERS_HAVE_COME = 5
# From this edition on, a run cannot be retried if the rules of a workflow inside a failed task have failed it.
INNER_FAILURES_CAN_BE_FINAL = 5
# From this edition on, no rule handles a failure that only follows from that of another task, so a retry redoes it.
SECONDARY_FAULTS_ARE_RETRIED = 5
# From this edition on, a transactional task that is cancelled runs its `in aborted`. See features/cancelled_work.py.
CANCELLED_WORK_IS_ABORTED = 5
# From this edition on, a task whose final state's operation has failed is retried from that operation.
FINAL_OPERATIONS_ARE_RETRIED_ALONE = 5
# From this edition on, the `cores`, `memory` and `env` of a compound task hold for the attempts inside it.
JOB_SETTINGS_ARE_INHERITED = 5
LATEST = 5
