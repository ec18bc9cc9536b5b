"""The stated limits. Each is far above real use, and is there so that a mistake is refused quickly."""

FORMAT_VERSION = 1
FILE_BYTES = 10_000_000
NESTING = 100  # of brackets, operators, values and imports
RECURSION = 2_000  # workflow instances inside one another
REPAIR_DEPTH = 5  # repairs of repairs
LIVE_ACTIVATIONS = 500_000
DEFAULT_BUFFER = 1_000  # values that a generator may be ahead
SWEEP_POINTS = 500  # combinations of capacities
REPLICATIONS = 10_000
CASES = 20_000_000  # of one replication
CASES_INSIDE = 200_000  # at once
GROUPS = 200  # of one measure
LIST_ITEMS = 1_000_000
VALUE_SIZE = 16_000_000  # characters of text, plus eight for every other item
INTEGER_DIGITS = 4_000
EXPRESSION_STEPS = 10_000_000  # items that the comprehensions of one expression may touch
PLANNING_SECONDS = 10  # after these, the best plan so far is taken
PLANNING_ACTIONS = 100_000  # ways to apply the tasks to data with different facts
SOUNDNESS_SECONDS, SOUNDNESS_STATES = 20, 100_000  # past either, the verdict is undecided
WAYS_TO_A_SITE = 100  # through groups and their offers; the cheapest are kept
IMPORT_BYTES = 10_000_000
IMPORT_ITEMS = 100_000  # XML elements and attributes, or RSL words and brackets; also the processes of one job
IMPORT_TASKS = 50_000  # of a trace
IMPORT_JOBS = 1_000
IMPORT_EXPANSION = 1_000_000  # characters that RSL's variables and shared attributes add
DATASET_ROWS, DATASET_BYTES = 2_000_000, 300_000_000  # of a CSV file of arrivals or samples
