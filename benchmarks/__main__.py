import argparse
import importlib

# Memory is measured first, while this process is small: a child inherits its peak.
NAMES = ["scaling", "planners", "calls", "q_learning", "value_iteration", "dqn", "fresh_seeds"]

parser = argparse.ArgumentParser(prog="python -m benchmarks")
parser.add_argument("names", nargs="*", help=f"any of {', '.join(NAMES)}; by default all")
names = parser.parse_args().names or NAMES
if unknown := set(names) - set(NAMES):
    parser.error(f"there is no benchmark {unknown.pop()}")
for name in sorted(names, key=NAMES.index):
    benchmark = importlib.import_module(f"benchmarks.{name}")
    print(f"\n{benchmark.__doc__}", flush=True)
    benchmark.main()
