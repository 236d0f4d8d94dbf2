"""A whole league in one folder, behind one URL: what `sealcast init` writes and `sealcast up` runs."""
