import sys

for line in sys.stdin:
    print(min(int(line), 3), flush=True)
