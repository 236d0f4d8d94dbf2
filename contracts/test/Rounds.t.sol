// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {IArena, League, LeagueTerms, Market, Round, Schedule, Timing} from "../src/interfaces/IArena.sol";
import {IResolver, MarketStatus} from "../src/interfaces/IResolver.sol";
import {Stamp} from "../src/libraries/Journal.sol";
import {Base, Play} from "./support/Base.sol";
import {vm} from "./support/Vm.sol";

/// @notice Leagues, and a round's own steps, at the edges of each rule.
contract RoundsTest is Base {
    uint40 private constant DEADLINE = START + 1 hours;

    function test_anyoneCreatesALeagueAndItsTermsAreKept() public {
        vm.prank(STRANGER);
        vm.assertEq(arena.createLeague(terms()), 2);

        League memory made = arena.getLeague(2);
        vm.assertEq(made.operator, STRANGER);
        vm.assertEq(address(made.resolver), address(resolver));
        vm.assertEq(abi.encode(made.timing), abi.encode(terms().timing));
        vm.assertEq(arena.leagueCount(), 2);
        vm.assertEq(arena.deploymentBlock(), 100);
    }

    function test_eachTimeOfALeagueHasItsBounds() public {
        uint32[4] memory lowest = [uint32(1 minutes), 1 minutes, 1 days, 1 hours];
        uint32[4] memory highest = [uint32(1 hours), 1 days, 365 days, 30 days];
        for (uint256 i; i < 4; ++i) {
            _createWith(i, lowest[i]);
            _createWith(i, highest[i]);
            vm.expectRevert(IArena.TimingOutOfRange.selector);
            _createWith(i, lowest[i] - 1);
            vm.expectRevert(IArena.TimingOutOfRange.selector);
            _createWith(i, highest[i] + 1);
        }
    }

    function test_aLeagueNeedsARunningBeaconAndAResolver() public {
        LeagueTerms memory made = terms();
        made.beacon.genesis = START + 1;
        vm.expectRevert(IArena.BadBeacon.selector);
        arena.createLeague(made);
        made.beacon.genesis = START;
        made.beacon.period = 0;
        vm.expectRevert(IArena.BadBeacon.selector);
        arena.createLeague(made);
        made.beacon.period = 1;
        arena.createLeague(made);

        made.resolver = IResolver(STRANGER);
        vm.expectRevert(IArena.ResolverHasNoCode.selector);
        arena.createLeague(made);
    }

    function test_onlyTheOperatorOpensRoundsAndPostsBaselines() public {
        Market[] memory markets = newMarkets(1, START + 1 days);
        vm.prank(STRANGER);
        vm.expectRevert(IArena.NotOperator.selector);
        arena.openRound(league, DEADLINE, markets);
        vm.expectRevert(IArena.NotOperator.selector);
        arena.openRound(league + (1 << 40), DEADLINE, markets);

        Play memory play = open(DEADLINE, markets);
        vm.warp(DEADLINE);
        vm.prank(STRANGER);
        vm.expectRevert(IArena.NotOperator.selector);
        arena.postBaseline(play.id, play.ids, bps(5000), 0);
    }

    function test_aRoundHasAFutureDeadlineAnd1To128DistinctMarkets() public {
        Market[] memory markets = newMarkets(3, START + 1 days);
        expectError(IArena.TooLate.selector, START);
        arena.openRound(league, START, markets);
        vm.expectRevert(IArena.BadMarketCount.selector);
        arena.openRound(league, DEADLINE, new Market[](0));
        vm.expectRevert(IArena.BadMarketCount.selector);
        arena.openRound(league, DEADLINE, new Market[](129));

        for (uint256 repeated; repeated < 2; ++repeated) {
            markets[2].id = markets[repeated].id;
            expectError(IArena.DuplicateMarket.selector, 2);
            arena.openRound(league, DEADLINE, markets);
        }
    }

    function test_aMarketsIdMayBeZero() public {
        Market[] memory markets = newMarkets(1, START + 1 days);
        markets[0].id = 0;
        resolver.set(0, MarketStatus.Open);
        vm.assertEq(arena.openRound(league, DEADLINE, markets), 1);
    }

    function test_aMarketEndsAfterTheDeadlineAndWithinTenYears() public {
        Market[] memory markets = newMarkets(2, DEADLINE + 1);
        markets[1].end = DEADLINE;
        expectError(IArena.BadMarketEnd.selector, 1);
        arena.openRound(league, DEADLINE, markets);
        markets[1].end = START + 3650 days + 1;
        expectError(IArena.BadMarketEnd.selector, 1);
        arena.openRound(league, DEADLINE, markets);
        markets[1].end = START + 3650 days;
        vm.assertEq(open(DEADLINE, markets).end, START + 3650 days);
    }

    function test_envelopesOpenAtTheFirstBeaconAfterTheDelayAndNoRoundEndsBefore(
        uint16 period,
        uint16 wait,
        uint16 marketsLast
    ) public {
        LeagueTerms memory made = terms();
        made.beacon.period = period % 600 + 1;
        league = arena.createLeague(made);
        uint40 deadline = START + 1 + wait;
        Market[] memory markets = newMarkets(3, deadline + 1);
        markets[1].end += marketsLast % 3000;

        vm.recordLogs();
        Play memory play = open(deadline, markets);
        (,, bytes32 hash, Schedule memory schedule) =
            abi.decode(vm.getRecordedLogs()[0].data, (Stamp, uint256, bytes32, Schedule));

        uint256 unlock = made.beacon.genesis + (schedule.beaconRound - 1) * made.beacon.period;
        vm.assertEq(schedule.baselineDeadline, deadline + WINDOW);
        vm.assertLe(deadline + WINDOW + UNLOCK, unlock);
        vm.assertLe(unlock, deadline + WINDOW + UNLOCK + made.beacon.period - 1);
        vm.assertEq(schedule.end, unlock > markets[1].end ? unlock : markets[1].end);
        vm.assertEq(schedule.expiry, play.end + EXPIRY);
        vm.assertEq(hash, keccak256(abi.encode(league, schedule, markets)));
        vm.assertEq(hash, play.hash);
    }

    function test_roundIdsCountUpAcrossLeagues() public {
        open(1);
        league = arena.createLeague(terms());
        Round memory round = arena.getRound(open(1).id);
        vm.assertEq(arena.roundCount(), 2);
        vm.assertEq(round.leagueId, 2);
        vm.assertEq(round.number, 0);
    }

    function test_everyStepRefusesAnUnknownRound() public {
        bytes32[] memory none;
        bytes[6] memory calls = [
            abi.encodeCall(arena.commit, (1, "")),
            abi.encodeCall(arena.postBaseline, (1, none, bps(0), 0)),
            abi.encodeCall(arena.reveal, (1, "", "")),
            abi.encodeCall(arena.resolve, (1, none)),
            abi.encodeCall(arena.settle, (1, "", "")),
            abi.encodeCall(arena.forfeit, (1, ""))
        ];
        for (uint256 i; i < calls.length; ++i) {
            (bool succeeded, bytes memory reply) = address(arena).call(calls[i]);
            vm.assertFalse(succeeded);
            vm.assertEq(reply, abi.encodePacked(IArena.UnknownRound.selector));
        }
    }

    function test_aBaselineHasOnePriceForEachOfTheRoundsMarketsInOrder() public {
        Play memory play = open(2);
        vm.warp(play.deadline);
        vm.expectRevert(IArena.WrongMarkets.selector);
        baseline(play, bps(5000));
        vm.expectRevert(IArena.WrongMarkets.selector);
        baseline(play, bps(5000, 5000, 5000));
        expectError(IArena.BadPrice.selector, 1);
        baseline(play, bps(10_000, 10_001));
        expectError(IArena.BadPrice.selector, 0);
        baseline(play, bps(RESOLVED_EARLY, 0));

        (play.ids[0], play.ids[1]) = (play.ids[1], play.ids[0]);
        vm.expectRevert(IArena.WrongMarkets.selector);
        baseline(play, bps(5000, 5000));
    }

    function test_aMarketThatIsNoLongerOpenIsDroppedFromTheBaseline() public {
        Play memory play = open(5);
        report(play, "YNS?-");
        baseline(play, filled(5, 10_000));

        uint16[] memory expected = filled(5, RESOLVED_EARLY);
        expected[4] = 10_000;
        vm.assertEq(abi.encode(arena.getRound(play.id).prices), abi.encode(expected));
        vm.assertEq(arena.getLeague(league).baselineCount, 1);
        resolve(play, "YNS?N");
        vm.assertEq(arena.getRound(play.id).counted, 16);
        vm.assertEq(arena.getRound(play.id).marketError, WORST);
    }

    function test_aRoundResolvesAtItsEndEvenIfEveryMarketIsInEarlier() public {
        Play memory play = open(3);
        baseline(play, bps(1000, 2000, 3000));
        report(play, "NSY");
        vm.warp(play.end - 1);
        expectError(IArena.TooEarly.selector, play.end);
        arena.resolve(play.id, play.ids);

        resolve(play, "NSY");
        Round memory round = arena.getRound(play.id);
        vm.assertEq(round.resolvedAt, play.end);
        vm.assertEq(round.counted, 5);
        vm.assertEq(round.countedCount, 2);
        vm.assertEq(round.yes, 4);
        vm.assertEq(round.marketError, 1000 ** 2 + 7000 ** 2);
    }

    function test_unresolvedMarketsAreDroppedAtTheExpiry() public {
        Play memory play = open(3);
        baseline(play, bps(1000, 2000, 3000));
        report(play, "Y?-");
        vm.warp(play.end + EXPIRY - 1);
        expectError(IArena.MarketUnresolved.selector, 1);
        arena.resolve(play.id, play.ids);

        vm.warp(play.end + EXPIRY);
        arena.resolve(play.id, play.ids);
        vm.assertEq(arena.getRound(play.id).counted, 1);
    }

    function test_aResolverThatIsDownDelaysARoundButDropsNothing() public {
        Play memory play = open(1);
        baseline(play, bps(5000));
        report(play, "Y");
        vm.warp(play.end + EXPIRY);

        resolver.misbehave(0, true);
        vm.expectRevert(bytes("the resolver is down"));
        arena.resolve(play.id, play.ids);

        resolver.misbehave(0, false);
        arena.resolve(play.id, play.ids);
        vm.assertEq(arena.getRound(play.id).counted, 1);
    }

    function _createWith(uint256 field, uint32 value) private {
        uint32[4] memory times = [WINDOW, UNLOCK, EXPIRY, GRACE];
        times[field] = value;
        LeagueTerms memory made = terms();
        made.timing = Timing(times[0], times[1], times[2], times[3]);
        arena.createLeague(made);
    }
}
