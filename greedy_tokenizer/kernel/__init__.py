"""Everything that numba compiles. It is imported on first use, because numba is slow to start."""
