"""A league is a folder: its config, its founding, and the parts that run it."""

CONFIG = "league.toml"
DEPLOYMENT = "sealcast-deployment.json"
MAX_INVITATION_USES = 100_000
