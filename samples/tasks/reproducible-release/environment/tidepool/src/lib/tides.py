"""Prints the height of the tide, given the hours since high water and the tidal range."""

import math
import sys

PERIOD_HOURS = 12.42

hours, tidal_range = map(float, sys.argv[1:])
print(f"{tidal_range * (1 + math.cos(math.tau * hours / PERIOD_HOURS)) / 2:.2f}")
