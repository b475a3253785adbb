"""Started as `python greet.py NAME`, print "Hello, NAME".

With fewer or more words, end with the error "Too few arguments" or "Too many arguments".
"""

import sys

if len(sys.argv) < 2:
    sys.exit("Too few arguments")
if len(sys.argv) > 2:
    sys.exit("Too many arguments")
print("Hello,", sys.argv[1])
