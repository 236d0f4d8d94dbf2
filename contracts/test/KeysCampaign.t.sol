// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {Ownable} from "@openzeppelin/contracts/access/Ownable.sol";
import {Desk} from "../src/Desk.sol";
import {OrderAnchor} from "../src/OrderAnchor.sol";
import {IArena, Market} from "../src/interfaces/IArena.sol";
import {MarketStatus} from "../src/interfaces/IResolver.sol";
import {Campaign} from "./support/Campaign.sol";
import {WithDesk} from "./support/Desks.sol";
import {vm} from "./support/Vm.sol";

/// @notice Five addresses try everything on a desk and on the order anchor, whatever their rights are by then.
contract KeysCampaignTest is WithDesk, Campaign {
    bytes4 private constant NOT_OWNER = Ownable.OwnableUnauthorizedAccount.selector;

    address[5] private people = [OWNER, KEY, STANDBY, STRANGER, address(0xdead)];
    address private owner = OWNER;
    address private heir;
    mapping(address => bool) private isKey;
    uint40[] private deadlines;
    mapping(uint40 deadline => uint256) private roundAt;
    mapping(uint256 roundId => uint16[]) private baselines;
    mapping(bytes32 questionId => bytes) private payouts;
    Desk.Successor private successor;

    OrderAnchor private anchors;
    mapping(address server => OrderAnchor.Anchor[]) private anchored;

    function setUp() public override {
        super.setUp();
        (anchors, clock, isKey[KEY]) = (OrderAnchor(deploy("OrderAnchor", "")), START, true);
        actions = [
            this.timePasses.selector,
            this.someoneGoverns.selector,
            this.someoneOpens.selector,
            this.someonePosts.selector,
            this.someoneReports.selector,
            this.someoneAnchors.selector
        ];
    }

    function timePasses(uint256 seed) external acting(seed) {
        clock += below(3) * WINDOW / 2;
    }

    function someoneGoverns(uint256 seed) external acting(seed) {
        (address caller, uint256 kind) = (oneIn(2) ? owner : _anyone(), below(5));
        bool isOwner = caller == owner;
        bytes4 refusal = isOwner ? bytes4(0) : NOT_OWNER;
        if (kind == 0) {
            address[] memory keys = new address[](below(5));
            for (uint256 i; isOwner && i < people.length; ++i) {
                isKey[people[i]] = false;
            }
            for (uint256 i; i < keys.length; ++i) {
                keys[i] = _anyone();
                if (isOwner) isKey[keys[i]] = true;
            }
            _call(caller, abi.encodeCall(desk.setKeys, (keys)), refusal);
        } else if (kind == 1) {
            Desk.Successor memory next = Desk.Successor(137, _anyone(), uint40(below(9)), "url");
            if (isOwner) successor = next;
            _call(caller, abi.encodeCall(desk.nameSuccessor, (next)), refusal);
        } else if (kind == 2) {
            address named = _anyone();
            if (isOwner) heir = named;
            _call(caller, abi.encodeCall(desk.transferOwnership, (named)), refusal);
        } else if (kind == 3) {
            refusal = caller == heir ? bytes4(0) : NOT_OWNER;
            if (caller == heir) (owner, heir) = (caller, address(0));
            _call(caller, abi.encodeCall(desk.acceptOwnership, ()), refusal);
        } else {
            refusal = isKey[caller] ? Desk.LeagueAlreadyCreated.selector : Desk.NotAKey.selector;
            _call(caller, abi.encodeCall(desk.createLeague, (terms())), refusal);
        }
    }

    /// @notice Rival keys often want the same deadline.
    function someoneOpens(uint256 seed) external acting(seed) {
        (address caller, uint40 deadline) = (_anyone(), uint40((clock / WINDOW + below(3)) * WINDOW));
        bytes4 refusal;
        if (!isKey[caller]) refusal = Desk.NotAKey.selector;
        else if (roundAt[deadline] != 0) refusal = Desk.DeadlineAlreadyOpened.selector;
        else if (deadline <= clock) refusal = IArena.TooLate.selector;
        else deadlines.push(deadline);
        if (refusal == 0) roundAt[deadline] = deadlines.length;

        Market[] memory markets = new Market[](1);
        markets[0].end = deadline + 1 days;
        _call(caller, abi.encodeCall(desk.openRound, (deadline, markets)), refusal);
    }

    function someonePosts(uint256 seed) external acting(seed) {
        if (deadlines.length == 0) return;
        uint256 roundId = deadlines.length - below(deadlines.length < 3 ? deadlines.length : 3);
        (address caller, uint40 deadline) = (_anyone(), deadlines[roundId - 1]);
        uint16[] memory prices = bps(uint16(below(10_001)));
        bytes4 refusal;
        if (!isKey[caller]) refusal = Desk.NotAKey.selector;
        else if (baselines[roundId].length != 0) refusal = IArena.BaselineAlreadyPosted.selector;
        else if (clock < deadline) refusal = IArena.TooEarly.selector;
        else if (clock >= deadline + WINDOW) refusal = IArena.TooLate.selector;
        else baselines[roundId] = prices;
        _call(caller, abi.encodeCall(desk.postBaseline, (roundId, new bytes32[](1), prices, 0)), refusal);
    }

    function someoneReports(uint256 seed) external acting(seed) {
        (address caller, bytes32[] memory ids) = (_anyone(), new bytes32[](1));
        MarketStatus[] memory outcomes = new MarketStatus[](1);
        (ids[0], outcomes[0]) = (bytes32(below(8)), MarketStatus(below(5)));
        bytes4 refusal;
        if (!isKey[caller]) {
            refusal = Desk.NotAKey.selector;
        } else if (outcomes[0] <= MarketStatus.Open) {
            refusal = Desk.BadOutcomes.selector;
        } else if (payouts[ids[0]].length != 0) {
            refusal = bytes4(keccak256("Error(string)"));
        } else {
            payouts[ids[0]] = [abi.encode(1, 0), abi.encode(0, 1), abi.encode(1, 1)][uint8(outcomes[0]) - 2];
        }
        _call(caller, abi.encodeCall(desk.report, (ids, outcomes)), refusal);
    }

    /// @notice As often as not it tries to anchor again what it has anchored already.
    function someoneAnchors(uint256 seed) external acting(seed) {
        (address server, bytes32 head) = (_anyone(), bytes32(seed));
        OrderAnchor.Anchor[] storage own = anchored[server];
        uint64 last = own.length == 0 ? 0 : own[own.length - 1].orders;
        uint64 orders = uint64(oneIn(2) ? below(last + 1) : last + 1 + below(3));
        vm.roll(clock);
        if (orders > last) own.push(OrderAnchor.Anchor(head, orders, uint48(clock), uint40(clock)));

        bytes4 refusal = orders > last ? bytes4(0) : OrderAnchor.NoNewOrders.selector;
        attempt(server, address(anchors), abi.encodeCall(anchors.anchor, (head, orders)), 99_000, refusal);
    }

    function invariant_theDeskAndTheAnchorsAreTheModels() public view {
        vm.assertEq(desk.owner(), owner);
        vm.assertEq(abi.encode(desk.successor()), abi.encode(successor));
        vm.assertEq(arena.getLeague(league).roundCount, deadlines.length, "rounds");
        for (uint256 i; i < people.length; ++i) {
            vm.assertTrue(desk.isKey(people[i]) == isKey[people[i]]);
            vm.assertEq(abi.encode(anchors.getAnchors(people[i], 0, 999)), abi.encode(anchored[people[i]]));
        }
    }

    /// @notice Nothing that these hold can change, so one look at the end is enough.
    function afterInvariant() public view {
        for (uint256 i; i < deadlines.length; ++i) {
            vm.assertEq(desk.roundAt(deadlines[i]), i + 1, "the round at a deadline");
            vm.assertEq(abi.encode(arena.getRound(i + 1).prices), abi.encode(baselines[i + 1]));
        }
        for (uint256 id; id < 8; ++id) {
            vm.assertEq(ctf.payouts(address(desk), bytes32(id)), payouts[bytes32(id)]);
        }
    }

    /// @notice A campaign that never got far would prove nothing.
    function test_randomMovesChangeTheOwnerAndTheKeysAndRunRounds() public {
        (bool newOwner, bool newKey) = (false, false);
        for (uint256 step = 1; step <= 600; ++step) {
            makeMove(step);
            (newOwner, newKey) = (newOwner || owner != OWNER, newKey || isKey[STRANGER]);
        }
        invariant_theDeskAndTheAnchorsAreTheModels();
        afterInvariant();
        vm.assertTrue(newOwner && newKey && anchored[KEY].length > 1);
        vm.assertLe(2, arena.getLeague(league).baselineCount);
    }

    function _call(address caller, bytes memory call, bytes4 refusal) private {
        attempt(caller, address(desk), call, 300_000, refusal);
    }

    function _anyone() private returns (address) {
        return people[below(people.length)];
    }
}
