#!/usr/bin/env python3
"""A correct tracker. usage: tracker.py CAPACITY [DEVICE_CLUSTERS]"""
import sys
cap = int(sys.argv[1]); device = int(sys.argv[2]) if len(sys.argv) > 2 else 1 << 62
declared = f" clusters={device}" if len(sys.argv) > 2 else ""
ids, run, pend, occ = [], {}, {}, set()
def where(shape, test):
    if shape in (2, 4): return [b for b in range(len(ids)) if b % 3 and test([b])]
    return [b for b in range(0, len(ids), 3) if test([b + p for p in range(3) if shape >> p & 1])]
idle = lambda bits: not any(b in run for b in bits)
def answer(verb, a=0, b=0, c=0):
    global ids, run, pend, occ
    if verb in ("assign", "share"):
        if not (1 <= b <= 4 and 1 <= a <= min(b * cap, device) and 0 <= c < b): return None
        ids = [i for k in range(c, a, b) for i in (k, a + 2 * k, a + 2 * k + 1)]; run, pend, occ = {}, {}, set()
        return []
    if verb == "ids": return ids
    if verb == "running": return list(run)
    if verb == "idle": return where(a, idle)
    if verb == "pending": return where(a, lambda bits: not idle(bits) and not occ & set(bits))
    if not 0 <= a < len(ids): return None
    if verb == "dispatch":
        if a in occ: return None
        (pend if a in run else run)[a] = b; occ.add(a); return []
    if b != pend.get(a, run.get(a)): return []
    done = []
    if a in pend: done.append(run[a]); run[a] = pend.pop(a)
    if verb == "fin": done.append(run.pop(a))
    occ.discard(a); return done
for line in sys.stdin:
    w = line.split()
    if w[0] == "lockstep": print(f"ready 1 capacity={cap} schedulers=4 timeout_ms=60000{declared}", flush=True); continue
    r = answer(w[0], *map(int, w[1:]))
    print("refused" if r is None else " ".join(["ok", *map(str, r)]), flush=True)
