// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {ChainlinkResolver} from "../../src/ChainlinkResolver.sol";
import {PriceLeague} from "../../src/PriceLeague.sol";
import {LeagueTerms} from "../../src/interfaces/IArena.sol";
import {IFeed} from "../../src/interfaces/IFeed.sol";
import {Base} from "./Base.sol";
import {burn} from "./Stubs.sol";
import {vm} from "./Vm.sol";

/// @notice A feed with the real ones' traps: phases that overlap, gaps, and two ways to say "no such round".
contract StubFeed is IFeed {
    struct Update {
        int256 answer;
        uint256 time;
    }

    string public description = "BTC / USD";
    uint16 public phaseId = 1;
    mapping(uint16 phase => uint64) public latest;
    mapping(uint80 roundId => Update) private updates;
    bool private revertsIfMissing;
    uint256 private gasToBurn;
    bool public refusesReaders;

    function write(uint16 phase, int256 answer) public {
        updates[uint80(phase) << 64 | ++latest[phase]] = Update(answer, block.timestamp);
    }

    function skip(uint16 phase, uint64 rounds) external {
        latest[phase] += rounds;
    }

    function setPhase(uint16 phase) external {
        phaseId = phase;
    }

    function behave(bool revertsIfMissing_, uint256 gasToBurn_) external {
        (revertsIfMissing, gasToBurn) = (revertsIfMissing_, gasToBurn_);
    }

    function refuseReaders(bool refuses) external {
        refusesReaders = refuses;
    }

    /// @dev Like a real proxy, it has no aggregator to ask about a phase that has not begun.
    function getRoundData(uint80 roundId) external view returns (uint80, int256, uint256, uint256, uint80) {
        require(!refusesReaders && roundId >> 64 <= phaseId, "No access");
        burn(gasToBurn);
        Update memory update = updates[roundId];
        require(update.time != 0 || !revertsIfMissing, "No data present");
        return (roundId, update.answer, 1, update.time, roundId);
    }
}

/// @notice A feed that writes every second, without storing anything: round n says n, at time n.
contract BusyFeed {
    function getRoundData(uint80 roundId) external view returns (uint80, int256, uint256, uint256, uint80) {
        uint256 number = uint64(roundId) <= block.timestamp ? uint64(roundId) : 0;
        return (roundId, int256(number), number, number, roundId);
    }
}

/// @notice Adds two feeds and the Chainlink resolver.
abstract contract WithFeeds is Base {
    uint32 internal constant MAX_AGE = 10 minutes;
    uint32 internal constant HOUR = 1 hours;

    StubFeed internal btc;
    StubFeed internal eth;
    ChainlinkResolver internal prices;

    function setUp() public virtual override {
        super.setUp();
        (btc, eth) = (new StubFeed(), new StubFeed());
        prices = ChainlinkResolver(deploy("ChainlinkResolver", abi.encode(MAX_AGE)));
    }

    function writeAt(StubFeed feed, uint256 time, int256 answer) internal {
        vm.warp(time);
        feed.write(feed.phaseId(), answer);
    }

    function legId(IFeed feed, uint16 phase, uint256 start, uint256 end, int16 offset)
        internal
        pure
        returns (bytes32)
    {
        return bytes32(abi.encodePacked(feed, phase, uint32(start), uint32(end), offset));
    }

    function priceTerms() internal view returns (LeagueTerms memory made) {
        made = terms();
        made.resolver = prices;
    }

    function bothFeeds() internal view returns (IFeed[] memory feeds) {
        feeds = new IFeed[](2);
        (feeds[0], feeds[1]) = (btc, eth);
    }

    function threeOffsets() internal pure returns (int16[] memory offsets) {
        offsets = new int16[](3);
        (offsets[0], offsets[1], offsets[2]) = (-105, 0, 10);
    }

    function newPriceLeague() internal returns (PriceLeague made) {
        bytes memory arguments = abi.encode(arena, priceTerms(), bothFeeds(), threeOffsets(), HOUR);
        made = PriceLeague(deploy("PriceLeague", arguments));
        league = made.leagueId();
    }
}
