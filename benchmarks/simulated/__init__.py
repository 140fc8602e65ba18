"""Days of loads, builds and ticks that are computed, and not waited for."""
