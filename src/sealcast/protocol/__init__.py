"""The rules, with no input or output: types, hashes, signatures, integer scores and the timelock."""
