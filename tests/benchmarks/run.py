"""Print the benchmarks' tables: python packaging/start.py bench [NAME ...], where bench_NAME.py is a module here."""

import compileall
import importlib
import sys
from pathlib import Path

# With PYTHONDONTWRITEBYTECODE set, every launch would otherwise compile the changed modules again.
for name in ("app", "engine", "resources"):
    compileall.compile_dir(Path(__file__).parents[2] / name, quiet=1)
all_names = [path.stem.removeprefix("bench_") for path in sorted(Path(__file__).parent.glob("bench_*.py"))]
for name in sys.argv[1:] or all_names:
    importlib.import_module(f"bench_{name}").main()
