"""What a dashboard is told about its surroundings."""

from dataclasses import dataclass
from pathlib import Path

from sealcast.errors import BadInput
from sealcast.support.fetching import check_urls, host_of

REASONING_FOLDER = "reasoning"


@dataclass(frozen=True)
class DashboardSettings:
    """These addresses are printed on pages. That of the dashboard's own node is not: it may hold a key."""

    bundle: Path | None = None
    relayer: str | None = None
    public_rpc: str | None = None
    explorer: str | None = None
    reasoning: Path | None = None

    def __post_init__(self) -> None:
        for name in ("relayer", "public_rpc", "explorer"):
            if url := getattr(self, name):
                what = f"the {name.replace('_rpc', ' RPC')} address"
                check_urls(url, what)
                if f"@{host_of(url)}" in url:
                    raise BadInput(f"{what} is shown to visitors, so it may not hold a user or a password")
                object.__setattr__(self, name, url.rstrip("/"))
        if self.reasoning and not self.reasoning.is_dir():
            raise BadInput(f"{self.reasoning} is not a folder of reasoning")

    @property
    def reasoning_folder(self) -> Path | None:
        return self.reasoning or (self.bundle and self.bundle.parent / REASONING_FOLDER)

    @property
    def bundle_name(self) -> str:
        """What a visitor's download is called."""
        return "bundle.json.gz" if self.bundle and self.bundle.suffix == ".gz" else "bundle.json"
