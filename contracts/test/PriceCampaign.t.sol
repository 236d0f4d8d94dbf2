// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {ChainlinkResolver} from "../src/ChainlinkResolver.sol";
import {PriceLeague} from "../src/PriceLeague.sol";
import {IArena, Round} from "../src/interfaces/IArena.sol";
import {Campaign} from "./support/Campaign.sol";
import {StubFeed} from "./support/Feeds.sol";
import {PriceModel} from "./support/PriceModel.sol";
import {vm} from "./support/Vm.sol";

/// @notice Rivals call a price league at any time and with any gas, while its feeds stall, leave gaps, give
/// nonsense, refuse readers and change phase. Questions, baselines and outcomes must be the model's.
contract PriceCampaignTest is PriceModel, Campaign {
    struct Model {
        uint32 deadline;
        uint16[2] phases;
        uint16[] chances;
        bool isResolved;
        uint256 counted;
        uint256 yes;
    }

    enum Seen {
        Yes,
        No,
        Split,
        NoPrice,
        Waited,
        Void,
        LaterPhase
    }

    PriceLeague private operator;
    StubFeed[2] private feeds;
    Model[] private models;
    mapping(StubFeed => uint256) private stalledUntil;
    mapping(StubFeed => uint256) private refusesUntil;
    /// @dev One bit for each `Seen`.
    uint256 private seen;

    function setUp() public override {
        super.setUp();
        (operator, feeds, clock) = (newPriceLeague(), [btc, eth], START);
        for (uint256 i; i < 8; ++i) {
            _advanceTo(START + i * HOUR);
        }
        actions = [
            this.timePasses.selector,
            this.timePasses.selector,
            this.feedMisbehaves.selector,
            this.rivalOpens.selector,
            this.rivalPosts.selector,
            this.rivalResolves.selector,
            this.rivalRemembers.selector
        ];
    }

    /// @notice Time moves to a second at which a rule changes, or to the one before.
    function timePasses(uint256 seed) external acting(seed) {
        uint32[7] memory moments = [1, WINDOW - 1, WINDOW, HOUR / 2 - 1, HOUR / 2, HOUR - 1, HOUR];
        uint256 next;
        while (moments[next] <= clock % HOUR) ++next;
        if (next != 0) next += below(moments.length - next);
        _advanceTo(clock - clock % HOUR + moments[next]);
        if (next != 0 || oneIn(4)) return;
        if (models.length != 0) _post(models[models.length - 1]);
        _open();
    }

    function feedMisbehaves(uint256 seed) external acting(seed) {
        StubFeed feed = feeds[below(2)];
        uint16 phase = feed.phaseId();
        uint256 trick = below(16);
        if (trick == 0) stalledUntil[feed] = clock + below(2 * HOUR);
        if (trick == 1) leaveGap(feed, phase + uint16(below(2)));
        if (trick == 2) write(feed, phase, [int256(0), -1, 2 ** 128, 2 ** 128 - 1][below(4)]);
        if (trick == 3) feed.setPhase(phase + 1);
        if (trick == 4) refusesUntil[feed] = clock + below(HOUR);
        if (trick == 5) feed.behave(oneIn(2), 0);
        if (trick > 12) write(feed, phase, _anyPrice());
        feed.refuseReaders(clock < refusesUntil[feed]);
    }

    function rivalOpens(uint256 seed) external acting(seed) {
        _open();
    }

    function rivalPosts(uint256 seed) external acting(seed) {
        if (models.length != 0) _post(_recentRound());
    }

    function rivalResolves(uint256 seed) external acting(seed) {
        if (models.length != 0) _resolve(_recentRound());
    }

    /// @notice Any hour that a baseline may need, in a phase that is over, current or still to come.
    function rivalRemembers(uint256 seed) external acting(seed) {
        StubFeed feed = feeds[below(2)];
        uint16 phase = feed.phaseId() + 1 - uint16(below(3));
        uint32 time = uint32(clock - clock % HOUR - below(4) * HOUR);
        bool isFinal = time < clock && !isUnknown(feed, phase, time);

        bytes memory call = abi.encodeCall(prices.remember, (feed, phase, time));
        _call(address(prices), call, time < clock ? bytes4(0) : ChainlinkResolver.TooEarly.selector);

        vm.assertTrue(prices.isRemembered(feed, phase, time) == isFinal);
        if (time < clock) vm.assertEq(prices.priceAt(feed, phase, time), modelPrice(feed, phase, time));
    }

    function invariant_questionsBaselinesAndOutcomesAreTheModels() public view {
        vm.assertEq(arena.getLeague(league).roundCount, models.length, "rounds");
        for (uint256 i = models.length > 3 ? models.length - 3 : 0; i < models.length; ++i) {
            _assertRound(models[i]);
        }
    }

    /// @notice Whatever the feeds did, every round that has a baseline can be finished.
    function afterInvariant() public {
        vm.warp(clock += 2 * HOUR + EXPIRY);
        for (uint256 i; i < models.length; ++i) {
            Model storage model = models[i];
            if (model.chances.length == 0) _see(Seen.Void);
            else if (!model.isResolved) _resolve(model);
            vm.assertTrue(model.isResolved == (model.chances.length != 0));
            _assertRound(model);
        }
    }

    /// @notice A campaign that never got far would prove nothing.
    function test_randomMovesTakeRoundsAlongEveryPath() public {
        uint256 snapshot = vm.snapshotState();
        uint256 all;
        for (uint256 step = 1; step <= 3 * 300; ++step) {
            makeMove(step);
            if (step % 300 != 0) continue;
            afterInvariant();
            all |= seen;
            vm.revertToState(snapshot);
        }
        vm.assertEq(all, (2 << uint256(type(Seen).max)) - 1, "paths taken");
    }

    /// @dev The next phase's aggregator is often running already, and the last one's sometimes still.
    function _advanceTo(uint256 time) private {
        uint256 writtenAt = oneIn(2) ? time : time - below(MAX_AGE + 30);
        vm.warp(writtenAt > clock ? writtenAt : clock);
        for (uint256 i; i < feeds.length; ++i) {
            (StubFeed feed, uint16 phase) = (feeds[i], feeds[i].phaseId());
            feed.refuseReaders(time < refusesUntil[feed]);
            if (time < stalledUntil[feed]) continue;
            write(feed, phase, _anyPrice());
            if (!oneIn(8)) write(feed, phase + 1, _anyPrice());
            if (phase > 1 && oneIn(2)) write(feed, phase - 1, _anyPrice());
        }
        vm.warp(clock = time);
    }

    function _open() private {
        uint32 deadline = uint32(clock - clock % HOUR + HOUR);
        bool isNew = models.length == 0 || models[models.length - 1].deadline != deadline;
        bool isDue = isNew && deadline - clock > HOUR / 2;
        if (isDue) {
            Model storage model = models.push();
            (model.deadline, model.phases) = (deadline, [btc.phaseId(), eth.phaseId()]);
        }
        bytes4 refusal = isDue ? bytes4(0) : PriceLeague.NoRoundDue.selector;
        _call(address(operator), abi.encodeCall(operator.open, ()), refusal);
    }

    function _post(Model storage model) private {
        bytes4 refusal;
        if (clock <= model.deadline) refusal = ChainlinkResolver.TooEarly.selector;
        else if (model.chances.length != 0) refusal = IArena.BaselineAlreadyPosted.selector;
        else if (clock >= model.deadline + WINDOW) refusal = IArena.TooLate.selector;

        for (uint256 i; refusal == 0 && i < feeds.length; ++i) {
            uint16[3] memory chances = modelChances(feeds[i], model.phases[i], model.deadline);
            if (chances[0] == NO_PRICE) _see(Seen.NoPrice);
            else if (model.phases[i] > 1) _see(Seen.LaterPhase);
            for (uint256 j; j < chances.length; ++j) {
                model.chances.push(chances[j]);
            }
        }
        _call(address(operator), abi.encodeCall(operator.postBaseline, (model.deadline)), refusal);
    }

    /// @dev Through the league, or past it on the arena.
    function _resolve(Model storage model) private {
        bool isDirect = oneIn(4);
        uint32 end = model.deadline + HOUR;
        bytes4 refusal;
        if (!isDirect && clock <= end) refusal = ChainlinkResolver.TooEarly.selector;
        else if (model.chances.length == 0) refusal = IArena.NoBaseline.selector;
        else if (model.isResolved) refusal = IArena.AlreadyResolved.selector;
        else if (clock < end) refusal = IArena.TooEarly.selector;
        else if (_mustWait(model)) refusal = IArena.MarketUnresolved.selector;
        else _setOutcomes(model);

        uint256 roundId = operator.roundAt(model.deadline);
        if (isDirect) _call(address(arena), abi.encodeCall(arena.resolve, (roundId, _ids(model))), refusal);
        else _call(address(operator), abi.encodeCall(operator.resolve, (model.deadline)), refusal);
    }

    function _mustWait(Model storage model) private returns (bool) {
        uint32 end = model.deadline + HOUR;
        for (uint256 i; clock < end + EXPIRY && i < feeds.length; ++i) {
            if (model.chances[3 * i] == NO_PRICE) continue;
            if (clock == end) return true;
            if (!isUnknown(feeds[i], model.phases[i], end)) continue;
            _see(Seen.Waited);
            return true;
        }
        return false;
    }

    function _setOutcomes(Model storage model) private {
        model.isResolved = true;
        for (uint256 i; i < feeds.length; ++i) {
            if (model.chances[3 * i] == NO_PRICE) continue;
            uint256 first = modelPrice(feeds[i], model.phases[i], model.deadline);
            uint256 last = modelPrice(feeds[i], model.phases[i], model.deadline + HOUR);
            if (last == 0) _see(Seen.Split);
            for (uint256 j; last != 0 && j < 3; ++j) {
                bool isYes = last * 10_000 <= first * uint256(10_000 + int256(threeOffsets()[j]));
                _see(isYes ? Seen.Yes : Seen.No);
                model.counted |= 1 << (3 * i + j);
                if (isYes) model.yes |= 1 << (3 * i + j);
            }
        }
    }

    function _assertRound(Model storage model) private view {
        Round memory round = arena.getRound(operator.roundAt(model.deadline));
        vm.assertEq(round.marketIdsHash, keccak256(abi.encodePacked(_ids(model))));
        vm.assertEq(abi.encode(round.prices), abi.encode(model.chances));
        vm.assertTrue((round.resolvedAt != 0) == model.isResolved);
        vm.assertEq(round.counted, model.counted, "counted");
        vm.assertEq(round.yes, model.yes, "yes");
    }

    function _ids(Model storage model) private view returns (bytes32[] memory ids) {
        ids = new bytes32[](6);
        (uint32 start, int16[] memory offsets) = (model.deadline, threeOffsets());
        for (uint256 i; i < ids.length; ++i) {
            ids[i] = legId(feeds[i / 3], model.phases[i / 3], start, start + HOUR, offsets[i % 3]);
        }
    }

    function _call(address target, bytes memory call, bytes4 refusal) private {
        attempt(vm.addr(1 + below(3)), target, call, 1_500_000, refusal);
    }

    function _recentRound() private returns (Model storage) {
        return models[models.length - 1 - below(models.length < 3 ? models.length : 3)];
    }

    /// @dev Few enough values that a price often lands exactly on a threshold.
    function _anyPrice() private returns (int256) {
        return [int256(1_000_000), 1_000_000, 1_001_000, 989_500, 989_501, 1_020_003][below(6)];
    }

    function _see(Seen path) private {
        seen |= 1 << uint256(path);
    }
}
