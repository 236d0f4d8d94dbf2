// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {ChainlinkResolver} from "../src/ChainlinkResolver.sol";
import {PriceLeague} from "../src/PriceLeague.sol";
import {IArena, LeagueTerms, Market, Round, Schedule} from "../src/interfaces/IArena.sol";
import {IFeed} from "../src/interfaces/IFeed.sol";
import {Stamp} from "../src/libraries/Journal.sol";
import {StubFeed, WithFeeds} from "./support/Feeds.sol";
import {vm} from "./support/Vm.sol";

contract PriceLeagueTest is WithFeeds {
    uint32 private constant DEADLINE = uint32(START) + 13 * HOUR;
    string private constant TITLE = "BTC / USD: change in percent from the deadline to the end";

    PriceLeague private operator;

    function setUp() public override {
        super.setUp();
        operator = newPriceLeague();
    }

    function test_itIsItsLeaguesOperatorAndStatesItsOwnRules() public {
        vm.recordLogs();
        operator = newPriceLeague();
        (,, LeagueTerms memory logged) =
            abi.decode(vm.getRecordedLogs()[0].data, (Stamp, address, LeagueTerms));

        vm.assertEq(arena.getLeague(league).operator, address(operator));
        vm.assertTrue(bytes24(bytes(logged.rules)) == "A contract with no owner");
        (IFeed[] memory feeds, string[] memory names, int16[] memory offsets) = operator.questions();
        vm.assertEq(abi.encode(feeds, offsets), abi.encode(bothFeeds(), threeOffsets()));
        vm.assertEq(names[1], "BTC / USD");
        vm.assertEq(
            abi.encode(operator.arena(), operator.resolver(), operator.period(), operator.deploymentBlock()),
            abi.encode(arena, prices, HOUR, 100)
        );
    }

    function test_feedsOffsetsAndPeriodHaveLimits() public {
        _refuses(_feeds(0), _offsets(1), HOUR, PriceLeague.BadFeeds.selector);
        _refuses(_feeds(9), _offsets(1), HOUR, PriceLeague.BadFeeds.selector);
        _refuses(_feeds(1), _offsets(0), HOUR, PriceLeague.BadOffsets.selector);
        _refuses(_feeds(1), _offsets(16), HOUR, PriceLeague.BadOffsets.selector);
        _refuses(_feeds(4), _offsets(15), HOUR, 0);
        _refuses(_feeds(5), _offsets(13), HOUR, PriceLeague.TooManyLegs.selector);
        _refuses(_feeds(1), _offsets(1), HOUR - 1, PriceLeague.BadPeriod.selector);
        _refuses(_feeds(1), _offsets(1), 365 days + 1, PriceLeague.BadPeriod.selector);

        IFeed[] memory feeds = _feeds(3);
        feeds[2] = feeds[0];
        _refuses(feeds, _offsets(1), HOUR, PriceLeague.BadFeeds.selector);
        btc.setPhase(0);
        _refuses(bothFeeds(), _offsets(1), HOUR, PriceLeague.BadFeeds.selector);
        int16[] memory offsets = _offsets(3);
        offsets[2] = offsets[1];
        _refuses(_feeds(1), offsets, HOUR, PriceLeague.BadOffsets.selector);
        offsets = _offsets(1);
        offsets[0] = -10_000;
        _refuses(_feeds(1), offsets, HOUR, PriceLeague.BadOffsets.selector);

        _refuses(_feeds(1), _offsets(1), 365 days, 0);
    }

    function test_envelopesMustOpenBeforeARoundEnds() public {
        LeagueTerms memory slow = priceTerms();
        slow.timing.unlockDelay = HOUR - WINDOW;
        vm.assertEq(
            _failure(abi.encode(arena, slow, bothFeeds(), threeOffsets(), HOUR)),
            PriceLeague.BadPeriod.selector
        );
        slow.timing.unlockDelay -= 1;
        vm.assertEq(_failure(abi.encode(arena, slow, bothFeeds(), threeOffsets(), HOUR)), bytes32(0));
    }

    function test_aPriceMustGoStaleWithinAPeriod() public {
        prices = ChainlinkResolver(deploy("ChainlinkResolver", abi.encode(HOUR)));
        _refuses(_feeds(1), _offsets(1), HOUR, PriceLeague.BadPeriod.selector);
        _refuses(_feeds(1), _offsets(1), HOUR + 1, 0);
    }

    function test_itsCreatorCannotWriteRules() public {
        LeagueTerms memory own = priceTerms();
        own.rules = "mine";
        bytes4 reason = _failure(abi.encode(arena, own, bothFeeds(), threeOffsets(), HOUR));
        vm.assertEq(reason, PriceLeague.RulesAreFixed.selector);
    }

    function test_theLargestLeagueOpensUnderPolygonsFeeCap() public {
        bytes memory arguments = abi.encode(arena, priceTerms(), _feeds(8), _offsets(8), HOUR);
        // The gas is that of the shipped code. Coverage and mutants are built without the optimizer.
        uint256 limit = vm.envOr("SEALCAST_UNOPTIMIZED", false) ? 16_000_000 : 2_500_000;
        uint256 roundId = PriceLeague(deploy("PriceLeague", arguments)).open{gas: limit}();
        vm.assertEq(arena.getRound(roundId).marketCount, 64);
    }

    function test_aRoundOpensOnceAndOnlyInTheFirstHalfOfItsPeriod() public {
        vm.warp(DEADLINE - HOUR / 2);
        vm.assertEq(operator.due(), 0);
        vm.expectRevert(PriceLeague.NoRoundDue.selector);
        operator.open();

        vm.warp(DEADLINE + HOUR / 2 - 1);
        vm.assertEq(operator.due(), DEADLINE + HOUR);
        vm.prank(STRANGER);
        uint256 roundId = operator.open();
        vm.expectRevert(PriceLeague.NoRoundDue.selector);
        operator.open();

        vm.assertEq(operator.roundAt(DEADLINE + HOUR), roundId);
        vm.assertEq(operator.roundAt(DEADLINE), 0);
        vm.assertEq(arena.getRound(roundId).commitDeadline, DEADLINE + HOUR);
        vm.assertEq(arena.getRound(roundId).end, DEADLINE + 2 * HOUR);
    }

    function test_eachFeedIsOneQuestionWithThresholds() public {
        eth.setPhase(3);
        vm.warp(DEADLINE - HOUR);
        vm.recordLogs();
        operator.open();
        (,,,, Market[] memory markets) =
            abi.decode(vm.getRecordedLogs()[0].data, (Stamp, uint256, bytes32, Schedule, Market[]));

        vm.assertEq(markets.length, 6);
        vm.assertEq(markets[0].id, legId(btc, 1, DEADLINE, DEADLINE + HOUR, -105));
        vm.assertEq(markets[5].id, legId(eth, 3, DEADLINE, DEADLINE + HOUR, 10));
        vm.assertEq(markets[0].question, string.concat(TITLE, " (at most -1.05)"));
        vm.assertEq(markets[1].outcomes[0], "at most 0.00");
        vm.assertEq(markets[2].outcomes[1], "above 0.10");
        vm.assertEq(markets[3].category, "prices");
        vm.assertEq(markets[3].oracle, address(eth));
        bytes4 check = bytes4(keccak256(abi.encode(markets[3].id, markets[4].id, markets[5].id)));
        string memory label = string.concat(TITLE, " [thresholds ", vm.toString(abi.encodePacked(check)), "]");
        vm.assertEq(markets[3].eventLabel, label);
        vm.assertEq(markets[5].eventLabel, label);
    }

    function test_aWholePercentKeepsItsTwoDecimals() public {
        int16[] memory offsets = new int16[](1);
        offsets[0] = 200;
        operator =
            PriceLeague(deploy("PriceLeague", abi.encode(arena, priceTerms(), _feeds(1), offsets, HOUR)));
        vm.recordLogs();
        operator.open();
        (,,,, Market[] memory markets) =
            abi.decode(vm.getRecordedLogs()[0].data, (Stamp, uint256, bytes32, Schedule, Market[]));
        vm.assertEq(markets[0].outcomes[0], "at most 2.00");
    }

    function test_theBaselineIsTheRandomWalkAndAFeedWithNoPricesIsDropped() public {
        // Up by 1% and down again: the root mean square is 0.995%.
        uint256 roundId = _openAfterHistory(13, 1_000_000, 1_010_000);
        vm.expectRevert(abi.encodeWithSelector(ChainlinkResolver.TooEarly.selector, DEADLINE + 1));
        operator.postBaseline(DEADLINE);

        writeAt(btc, DEADLINE + 1, 5_000_000);
        vm.recordLogs();
        vm.prank(STRANGER);
        operator.postBaseline(DEADLINE);

        _assertBaseline(roundId, [1371, 5000, 5499]);
        uint256[][] memory evidence = new uint256[][](2);
        (evidence[0], evidence[1]) = (new uint256[](13), new uint256[](13));
        for (uint256 ago; ago < 13; ++ago) {
            evidence[0][ago] = ago % 2 == 0 ? 1_000_000 : 1_010_000;
        }
        (,,, bytes32 logged) = abi.decode(vm.getRecordedLogs()[0].data, (Stamp, uint256, uint16[], bytes32));
        vm.assertEq(logged, keccak256(abi.encode(evidence)));
    }

    function test_changesAreCutToWholeMillionths() public {
        _assertBaseline(_priced(_openAfterHistory(13, 1_000_001, 1_000_305)), [3, 5000, 9784]);
    }

    function test_sixChangesAreEnough() public {
        _assertBaseline(_priced(_openAfterHistory(7, 100, 100)), [1, 5000, 9995]);
    }

    function test_fiveChangesAreTooFew() public {
        _assertBaseline(_priced(_openAfterHistory(6, 100, 100)), [NO_PRICE, NO_PRICE, NO_PRICE]);
    }

    function test_aWildFeedOverflowsNothing() public {
        _assertBaseline(_priced(_openAfterHistory(13, 1, 2 ** 128 - 1)), [4948, 5000, 5004]);
    }

    function test_withNoPriceAtTheDeadlineThereIsNoBaseline() public {
        uint256 roundId = _openAfterHistory(13, 100, 100);
        btc.write(1, 0);
        _assertBaseline(_priced(roundId), [NO_PRICE, NO_PRICE, NO_PRICE]);
    }

    function test_aRoundResolvesFromTheFeedAndRemembersItsLastPrice() public {
        uint256 roundId = _priced(_openAfterHistory(13, 1_000_000, 1_010_000));
        writeAt(btc, DEADLINE + HOUR, 999_999);
        writeAt(btc, DEADLINE + HOUR + 1, 1);
        operator.resolve(DEADLINE);

        Round memory round = arena.getRound(roundId);
        vm.assertEq(round.counted, 7);
        vm.assertEq(round.yes, 6);
        vm.assertTrue(prices.isRemembered(btc, 1, DEADLINE + HOUR));
    }

    function test_aRoundThatWasNeverOpenedIsUnknown() public {
        vm.expectRevert(PriceLeague.UnknownRound.selector);
        operator.postBaseline(DEADLINE);
        vm.expectRevert(PriceLeague.UnknownRound.selector);
        operator.resolve(DEADLINE);
    }

    function test_nobodyElseCanActForTheLeague() public {
        Market[] memory markets = newMarkets(1, DEADLINE + HOUR);
        vm.expectRevert(IArena.NotOperator.selector);
        arena.openRound(league, DEADLINE, markets);
    }

    /// @dev Writes one price an hour up to the deadline, `even` at the deadline and `odd` an hour before it.
    function _openAfterHistory(uint256 count, int256 even, int256 odd) private returns (uint256 roundId) {
        for (uint256 left = count; left != 0; --left) {
            uint256 ago = left - 1;
            writeAt(btc, DEADLINE - ago * HOUR, ago % 2 == 0 ? even : odd);
            if (ago == 1) roundId = operator.open();
        }
    }

    function _priced(uint256 roundId) private returns (uint256) {
        vm.warp(DEADLINE + 1);
        operator.postBaseline(DEADLINE);
        return roundId;
    }

    function _assertBaseline(uint256 roundId, uint16[3] memory expected) private view {
        uint16[] memory posted = arena.getRound(roundId).prices;
        for (uint256 i; i < 6; ++i) {
            vm.assertEq(posted[i], i < 3 ? expected[i] : NO_PRICE, "a chance");
        }
    }

    function _refuses(IFeed[] memory feeds, int16[] memory offsets, uint32 period, bytes4 reason) private {
        vm.assertEq(_failure(abi.encode(arena, priceTerms(), feeds, offsets, period)), reason);
    }

    function _failure(bytes memory arguments) private returns (bytes4 reason) {
        bytes memory code = bytes.concat(creationCode("PriceLeague"), arguments);
        assembly {
            if iszero(create(0, add(code, 32), mload(code))) {
                mstore(0, 0)
                returndatacopy(0, 0, 4)
                reason := mload(0)
            }
        }
    }

    function _feeds(uint256 count) private returns (IFeed[] memory feeds) {
        feeds = new IFeed[](count);
        for (uint256 i; i < count; ++i) {
            feeds[i] = new StubFeed();
        }
    }

    function _offsets(uint256 count) private pure returns (int16[] memory offsets) {
        offsets = new int16[](count);
        for (uint256 i; i < count; ++i) {
            offsets[i] = int16(int256(i)) - 9999;
        }
    }
}
