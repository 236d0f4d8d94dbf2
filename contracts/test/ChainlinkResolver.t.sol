// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {ChainlinkResolver} from "../src/ChainlinkResolver.sol";
import {IFeed} from "../src/interfaces/IFeed.sol";
import {MarketStatus} from "../src/interfaces/IResolver.sol";
import {BusyFeed, WithFeeds} from "./support/Feeds.sol";
import {vm} from "./support/Vm.sol";

contract ChainlinkResolverTest is WithFeeds {
    uint32 private constant FIRST = uint32(START) + HOUR;
    uint32 private constant LAST = FIRST + HOUR;

    function test_thePriceIsThatOfTheLastRoundAtOrBeforeTheTime() public {
        writeAt(btc, FIRST - 1, 100);
        writeAt(btc, FIRST, 101);
        writeAt(btc, FIRST, 102);
        expectError(ChainlinkResolver.TooEarly.selector, FIRST + 1);
        prices.priceAt(btc, 1, FIRST);

        writeAt(btc, FIRST + 1, 103);
        vm.assertEq(prices.priceAt(btc, 1, FIRST), 102);
        vm.assertEq(prices.priceAt(btc, 1, FIRST - 1), 100);
        vm.assertEq(prices.priceAt(btc, 1, FIRST - 2), 0);
        vm.assertEq(prices.maxAge(), MAX_AGE);
        vm.assertEq(prices.deploymentBlock(), 100);
    }

    function testFuzz_theSearchReachesEveryRoundNumber(uint32 time) public {
        IFeed busy = IFeed(address(new BusyFeed()));
        vm.warp(2 ** 32);
        (uint256 number,, uint256 updatedAt) = prices.lastRound(busy, 7, time);
        vm.assertEq(number, time);
        vm.assertEq(updatedAt, time);
    }

    function testFuzz_laterRoundsNeverChangeAnAnswerEvenWithGaps(uint256 seed, bool reverts) public {
        btc.behave(reverts, 0);
        uint256 found;
        for (uint256 i; i < 24; ++i) {
            if (i == 12) {
                vm.warp(FIRST + 1);
                found = prices.priceAt(btc, 1, FIRST);
            }
            if (seed >> (8 * i) & 7 == 0) btc.skip(1, uint64(seed >> (8 * i + 3) & 3));
            writeAt(btc, FIRST - 11 + i, int256(100 + i));
        }
        vm.assertEq(prices.priceAt(btc, 1, FIRST), found);
    }

    function test_aStalePriceIsNone() public {
        writeAt(btc, FIRST - MAX_AGE, 100);
        vm.warp(LAST);
        vm.assertEq(prices.priceAt(btc, 1, FIRST), 100);
        vm.assertEq(prices.priceAt(btc, 1, FIRST + 1), 0);
    }

    function test_anAnswerThatIsNotPositiveOrIsHugeIsNone() public {
        int256[5] memory answers = [int256(0), -1, 2 ** 128 + 1, 2 ** 128 - 1, 1];
        for (uint32 i; i < answers.length; ++i) {
            writeAt(btc, FIRST + i, answers[i]);
            vm.warp(FIRST + i + 1);
            vm.assertEq(prices.remember(btc, 1, FIRST + i), i < 3 ? 0 : uint256(answers[i]));
            vm.assertEq(prices.priceAt(btc, 1, FIRST + i), i < 3 ? 0 : uint256(answers[i]));
        }
    }

    function test_aMissingRoundThatHidesTheLastOneLeavesNoPrice() public {
        writeAt(btc, FIRST - 9, 100);
        btc.skip(1, 1);
        writeAt(btc, FIRST, 200);
        vm.warp(LAST);
        vm.assertEq(prices.priceAt(btc, 1, FIRST - 1), 100);
        vm.assertEq(prices.priceAt(btc, 1, FIRST), 0);
    }

    function test_aPhaseWithNoFirstRoundIsSilent() public {
        btc.skip(1, 1);
        writeAt(btc, FIRST, 100);
        vm.warp(LAST);
        vm.assertEq(prices.remember(btc, 1, FIRST), 0);
        vm.assertFalse(prices.isRemembered(btc, 1, FIRST));
    }

    function test_aLegIsYesWhenTheChangeIsAtMostItsOffset() public {
        writeAt(btc, FIRST, 1_000_000);
        writeAt(btc, LAST, 995_000);
        _assertStatus(1, -50, MarketStatus.Open);

        writeAt(btc, LAST + 1, 2_000_000);
        _assertStatus(1, -51, MarketStatus.No);
        _assertStatus(1, -50, MarketStatus.Yes);
        _assertStatus(1, type(int16).max, MarketStatus.Yes);
        _assertStatus(1, type(int16).min, MarketStatus.No);
    }

    function test_anIdThatIsNoLegIsUnknown() public view {
        vm.assertTrue(prices.status(legId(btc, 1, FIRST, FIRST, 0)) == MarketStatus.Unknown);
        vm.assertTrue(prices.status(legId(IFeed(STRANGER), 1, FIRST, LAST, 0)) == MarketStatus.Unknown);
        vm.assertTrue(prices.status(legId(btc, 1, FIRST, FIRST + 1, 0)) == MarketStatus.Open);
    }

    function test_aChangeOfPhaseDuringALegSplitsItInEitherPhase() public {
        writeAt(btc, FIRST, 100);
        btc.setPhase(2);
        writeAt(btc, LAST, 90);
        _assertStatus(1, 0, MarketStatus.Open);

        vm.warp(LAST + 1);
        _assertStatus(1, 0, MarketStatus.Split);
        _assertStatus(2, 0, MarketStatus.Split);
    }

    function test_aChangeOfPhaseAfterTheEndChangesNothing() public {
        writeAt(btc, FIRST, 100);
        btc.write(2, 100);
        writeAt(btc, LAST, 90);
        btc.write(2, 110);
        vm.warp(LAST + 1);
        _assertStatus(1, 0, MarketStatus.Yes);

        btc.setPhase(2);
        _assertStatus(1, 0, MarketStatus.Yes);
    }

    function test_nobodyCanBlankThePricesOfAPhaseThatHasNotBegun() public {
        vm.warp(FIRST);
        btc.write(2, 100);
        vm.warp(LAST);
        btc.write(2, 90);
        vm.warp(LAST + 1);
        vm.assertEq(prices.remember(btc, 2, FIRST), 0);
        vm.assertFalse(prices.isRemembered(btc, 2, FIRST));
        _assertStatus(2, 0, MarketStatus.Unknown);

        btc.setPhase(2);
        vm.assertEq(prices.priceAt(btc, 2, FIRST), 100);
        _assertStatus(2, 0, MarketStatus.Yes);
    }

    function testFuzz_nobodyCanDropALegWhileItsFeedRefusesReaders(bool knowsTheStart) public {
        writeAt(btc, FIRST, 100);
        writeAt(btc, LAST, 110);
        vm.warp(LAST + 1);
        prices.remember(btc, 1, knowsTheStart ? FIRST : LAST);
        btc.refuseReaders(true);
        prices.remember(btc, 1, FIRST);
        prices.remember(btc, 1, LAST);
        _assertStatus(1, 0, MarketStatus.Unknown);

        btc.refuseReaders(false);
        _assertStatus(1, 0, MarketStatus.No);
    }

    function test_thatThereWasNoPriceYetIsFinal() public {
        writeAt(btc, LAST, 100);
        vm.assertEq(prices.remember(btc, 1, FIRST), 0);
        vm.assertTrue(prices.isRemembered(btc, 1, FIRST));
    }

    function test_aRememberedPriceNeedsNoFeedAndStandsForNoOtherFeedPhaseOrTime() public {
        writeAt(btc, FIRST, 100);
        vm.warp(LAST);
        vm.assertFalse(prices.isRemembered(btc, 1, FIRST));
        prices.remember(btc, 1, FIRST);

        btc.behave(true, type(uint256).max);
        vm.assertTrue(prices.isRemembered(btc, 1, FIRST));
        vm.assertEq(prices.priceAt{gas: 20_000}(btc, 1, FIRST), 100);
        vm.assertFalse(prices.isRemembered(eth, 1, FIRST));
        vm.assertFalse(prices.isRemembered(btc, 2, FIRST));
        vm.assertFalse(prices.isRemembered(btc, 1, FIRST + 1));
    }

    function testFuzz_noGasLimitChangesAPrice(uint256 limit) public {
        writeAt(btc, FIRST - 2, 100);
        writeAt(btc, FIRST - 1, 101);
        writeAt(btc, FIRST, 102);
        vm.warp(LAST);
        btc.behave(true, 30_000);

        try prices.priceAt{gas: limit % 2_000_000}(btc, 1, FIRST) returns (uint256 price) {
            vm.assertEq(price, 102);
        } catch {
            vm.assertLe(limit % 2_000_000, 1_800_000);
        }
    }

    function testFuzz_withAnyGasLimitTheFeedGetsExactlyItsGas(uint256 limit) public {
        // Every round exists, at time 1. Its answer is the gas that is left after one instruction, GAS.
        vm.etch(address(btc), hex"5a602052600160605260a05ff3");
        limit = 300_000 + limit % 200_000;

        try prices.lastRound{gas: limit}(btc, 1, FIRST) returns (uint256 number, int256 gas, uint256) {
            vm.assertEq(number, type(uint32).max);
            vm.assertEq(uint256(gas), 300_000 - 2);
        } catch {
            vm.assertLe(limit, 450_000);
        }
    }

    function test_aCallerThatCannotGiveTheFeedItsGasIsRefused() public {
        vm.warp(LAST);
        vm.expectRevert(ChainlinkResolver.NotEnoughGasForFeed.selector);
        prices.priceAt{gas: 320_000}(btc, 1, FIRST);
    }

    function _assertStatus(uint16 phase, int16 offset, MarketStatus expected) private view {
        vm.assertEq(uint8(prices.status(legId(btc, phase, FIRST, LAST, offset))), uint8(expected), "status");
    }
}
