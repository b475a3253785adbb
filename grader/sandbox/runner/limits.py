"""Every limit on a student's code. docs/limits.md states what happens at each."""

MEMORY_BYTES = 256 * 2**20
REPLY_BYTES = 2 * 2**20
PROGRAM_OUTPUT_BYTES = 256 * 2**10
REMEMBERED_RUNS = 100
# Of one case of chance.
MOST_RUNS = 20_000

CALL_SECONDS = 0.25
LOAD_SECONDS = 2.0
# Generous, so that a file which only just loaded the first time loads for every check.
RELOAD_SECONDS = 4.0
# Where there is no CPU timer to be had, a second is this many loop rounds and function calls.
STEPS_PER_SECOND = 10_000_000

# These multiply a Part's CPU limit for one call.
FILE_CPU = 24
SERIES_CPU = 40
# What a check still gets once the file's time is gone, and once its own function has overrun.
LEAST_CPU, LEAST_CPU_AFTER_OVERRUN = 4, 0.4
CHECK_WALL = 240
CALL_WALL = 20
CALL_WALL_WITHOUT_CPU_TIMER = 4
# How long a call may wait without computing, where the system shows that.
CALL_IDLE = 4
# Once a file has hung, waits are this many times shorter, so that it still ends soon.
IMPATIENCE = 10
# For the same reason, a function that has overrun one call gets this share of the limit afterwards.
AFTER_OVERRUN = 0.5

# For one of a course's tests: the CPU seconds at the least, before and after one has overrun them.
TEST_SECONDS, TEST_SECONDS_AFTER_OVERRUN = 5.0, 1.0
# The same for each cell of a notebook and each of its tests, as in nbgrader.
CELL_SECONDS = 30.0
# The same for a course's command, which may hold many tests.
COMMAND_SECONDS = 30.0
# They are at least this many times what the slowest one takes on the solution.
TIMES_THE_SOLUTION = 10
# On the clock it has this many times as long.
TEST_WALL = 6
MAX_DEATHS = 60
RECORDED_BYTES = 256 * 2**20
