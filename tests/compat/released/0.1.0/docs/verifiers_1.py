from pathlib import Path

from sealcast.chain.rpc import Rpc
from sealcast.history.export import export_bundle
from sealcast.history.reader import LeagueReader
from sealcast.history.verify import verify_bundle, verify_league

reader = LeagueReader(Rpc(url), arena, league_id=1)  # cache=Path(...) keeps logs on disk
result = verify_league(reader)  # call it again to follow the league
print(result.verdict, result.labels, result.validity.grade)
if result.verified:
    print(result.history.records)
    export_bundle(reader, Path("league.json"))
    print(verify_bundle(Path("league.json")).verdict)
