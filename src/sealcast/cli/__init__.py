"""The command line. It computes no figures of its own."""
