import sys

for line in sys.stdin:
    print(int(line) % 4 or 1, flush=True)
