// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {ChainlinkResolver} from "../src/ChainlinkResolver.sol";
import {IFeed} from "../src/interfaces/IFeed.sol";
import {Proof, covers, deploy, isShortOfGas, oneOf, vm} from "./Proof.sol";

/// @notice The shipped resolver against a feed whose newest rounds are arbitrary. This contract is that feed.
contract ResolverProofs is Proof {
    uint16 private constant PHASE = 3;
    uint32 private constant MAX_AGE = 600;

    ChainlinkResolver private resolver;
    IFeed private feed = IFeed(address(this));
    /// @dev So many rounds come before the arbitrary ones. They are all from time 1.
    uint256 private older;
    uint256 private count;
    bool private revertsIfMissing;
    int256[16] private answers;
    uint256[16] private times; // 0 for a missing round

    function setUp() public {
        resolver = ChainlinkResolver(deploy("ChainlinkResolver", abi.encode(MAX_AGE)));
    }

    function check_theSearchFindsTheLastRoundAtOrBeforeATime(uint32 time) public neverReverts {
        _findsTheLastRound(time, 3);
    }

    /// @dev The arbitrary rounds are those around 2^20, or the last that an aggregator can have.
    function deep_theSearchFindsTheLastRoundAtOrBeforeATime(uint32 time) public neverReverts {
        older = [2 ** 20 - 3, 2 ** 32 - 6][oneOf(2)];
        revertsIfMissing = true;
        _findsTheLastRound(time, 5);
    }

    function check_laterRoundsNeverChangeAPrice(uint32 time) public neverReverts {
        _laterRoundsChangeNothing(time, 1, 2);
    }

    /// @dev The second round is missing, so the search may stop at the first.
    function check_aPriceThatAGapHidesStaysHidden(uint32 time) public neverReverts {
        _write(1, 1);
        _write(0, 0);
        _laterRoundsChangeNothing(time, 1, 1);
        covers("aPriceThatAGap: the third round is hidden", times[2] == 1 && time == 1 && count == 4);
    }

    function deep_laterRoundsNeverChangeAPrice(uint32 time) public neverReverts {
        revertsIfMissing = true;
        _laterRoundsChangeNothing(time, 2, 2);
    }

    function check_aMissingRoundNeverGivesAWrongPrice(uint32 time) public neverReverts {
        _aGapGivesNoWrongPrice(time, 3);
    }

    function deep_aMissingRoundNeverGivesAWrongPrice(uint32 time) public neverReverts {
        revertsIfMissing = true;
        _aGapGivesNoWrongPrice(time, 7);
    }

    function getRoundData(uint80 id) external view returns (uint80, int256, uint256, uint256, uint80) {
        assert(id >> 64 == PHASE);
        uint256 number = uint64(id);
        if (number != 0 && number <= older) return (id, 1, 0, 1, id);
        bool isListed = number != 0 && number - older <= count;
        uint256 time = isListed ? times[number - older - 1] : 0;
        require(!revertsIfMissing || time != 0);
        return (id, isListed ? answers[number - older - 1] : int256(0), 0, time, id);
    }

    /// @dev Some rounds come by `time` and the rest after it. That covers all times that are in order, and
    /// spares the solver chains of comparisons, which can take it minutes.
    function _findsTheLastRound(uint32 time, uint256 rounds) private {
        _warpPast(time);
        (uint256 last, int256 answer, uint256 updatedAt) =
            older == 0 ? (0, int256(0), 0) : (older, int256(1), 1);
        uint256 early = oneOf(rounds + 1);
        for (uint256 i; i < early; ++i) {
            (last, answer, updatedAt) = (last + 1, int256(vm.randomUint(256)), vm.randomUint(32));
            vm.assume(updatedAt != 0);
            vm.assume(updatedAt <= time);
            _write(answer, updatedAt);
        }
        for (uint256 i = early; i < rounds; ++i) {
            _writeAnything();
            vm.assume(times[i] > time);
        }

        (uint256 found, int256 itsAnswer, uint256 itsTime) = resolver.lastRound(feed, PHASE, time);
        assert(found == last && itsAnswer == answer && itsTime == updatedAt);
        uint256 price = resolver.priceAt(feed, PHASE, time);
        bool isGood = answer > 0 && answer < 2 ** 128 && time - updatedAt <= MAX_AGE;
        covers("theSearchFinds: a price", price != 0);
        covers("theSearchFinds: a stale round", last != 0 && answer == 1 && price == 0);
        assert(price == (isGood ? uint256(answer) : 0));
    }

    /// @dev All the rounds are by `time`, and one before the last is missing.
    function _aGapGivesNoWrongPrice(uint32 time, uint256 rounds) private {
        _warpPast(time);
        uint256 missing = oneOf(rounds - 1);
        for (uint256 i; i < rounds; ++i) {
            _write(int256(vm.randomUint(256)), i == missing ? 0 : vm.randomUint(32));
            if (i == missing) continue;
            vm.assume(times[i] != 0);
            vm.assume(times[i] <= time);
        }
        (uint256 found,,) = resolver.lastRound(feed, PHASE, time);
        uint256 price = resolver.priceAt(feed, PHASE, time);
        covers("aMissingRound: the gap hides the last round", missing != 0 && found != rounds);
        assert(price == 0 || int256(price) == answers[rounds - 1]);
    }

    /// @dev The price is first asked for at any moment. Nothing is assumed of the rounds that exist by then: they
    /// may have gaps, or be out of order. A round that is written later has that moment's time or a later one.
    function _laterRoundsChangeNothing(uint32 time, uint256 earlier, uint256 later) private {
        for (uint256 i; i < earlier; ++i) {
            _writeAnything();
        }
        uint256 moment = vm.randomUint(40);
        vm.assume(moment != 0);
        vm.warp(moment);
        (bool answered, bytes memory reply) =
            address(resolver).staticcall(abi.encodeCall(resolver.priceAt, (feed, PHASE, time)));
        if (!answered) {
            if (isShortOfGas(reply)) return;
            covers("laterRounds: it is too early", true);
            assert(moment <= time);
            return;
        }
        uint256 price = abi.decode(reply, (uint256));

        for (uint256 i; i < later; ++i) {
            _writeAnything();
            // Later or missing: 0 wraps around.
            unchecked {
                vm.assume(times[count - 1] - 1 >= moment - 1);
            }
        }
        covers("laterRounds: a round follows a price", price != 0 && times[count - 1] != 0);
        assert(resolver.remember(feed, PHASE, time) == price);
        assert(resolver.priceAt(feed, PHASE, time) == price);
    }

    function _warpPast(uint32 time) private {
        vm.assume(time != 0);
        vm.warp(uint256(time) + 1 + vm.randomUint(32));
    }

    function _writeAnything() private {
        _write(int256(vm.randomUint(256)), vm.randomUint(256));
    }

    function _write(int256 answer, uint256 time) private {
        (answers[count], times[count]) = (answer, time);
        ++count;
    }
}
