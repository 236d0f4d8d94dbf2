"""The parts of a running league. `up` starts them all, and each separate service starts one."""
