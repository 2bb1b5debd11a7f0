import json
import sys
import time

start = time.perf_counter()
rows = 0
with open(sys.argv[1], encoding="utf-8") as file:
    for line in file:
        if json.loads(line):
            rows += 1
print("RESULT", json.dumps({"rows": rows, "seconds": time.perf_counter() - start}))
