"""Past questions for other tools: a training file with its reward, and an Inspect task."""
