"""Every limit on a student's process. docs/limits.md states what happens at each."""

MEMORY_BYTES = 256 * 2**20
REPLY_BYTES = 2 * 2**20
PROGRAM_OUTPUT_BYTES = 256 * 2**10

CALL_SECONDS = 0.25
LOAD_SECONDS = 1.0

# These multiply a Part's CPU limit for one call.
CHECK_CPU = 40
CHECK_WALL = 240
CALL_WALL = 20
CALL_WALL_WITHOUT_CPU_TIMER = 4
# A function that has already hung once has this many times less wall time, so that a file
# that hangs everywhere still ends soon.
IMPATIENCE = 10
