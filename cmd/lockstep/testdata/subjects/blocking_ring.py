#!/usr/bin/env python3
"""A correct lossless ring whose only push waits for room."""
import queue, sys
for line in sys.stdin:
    verb, *n = line.split()
    if verb == "lockstep": r = "ready 1 timeout_ms=60000 push_waits=1"
    elif verb == "new": q = queue.Queue(int(n[0])); r = "ok " + n[0]
    elif verb == "push": q.put(n[0]); r = "ok"
    else: r = "empty" if q.empty() else "ok " + q.get()
    print(r, flush=True)
