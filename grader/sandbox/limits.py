"""Every limit on a student's process. docs/limits.md states what happens at each."""

MEMORY_BYTES = 256 * 2**20
REPLY_BYTES = 2 * 2**20
PROGRAM_OUTPUT_BYTES = 256 * 2**10

CALL_SECONDS = 0.25
LOAD_SECONDS = 2.0
# Generous, so that a file which only just loaded the first time loads for every check.
RELOAD_SECONDS = 4.0

# These multiply a Part's CPU limit for one call.
CHECK_CPU = 40
CHECK_WALL = 240
CALL_WALL = 20
CALL_WALL_WITHOUT_CPU_TIMER = 4
# Once a function has hung, or used up a check's CPU time, its later checks have this many times
# less of both, so that a file that does so everywhere still ends soon.
IMPATIENCE = 10
# For the same reason, a function that has overrun one call gets this share of the limit afterwards.
AFTER_OVERRUN = 0.5
