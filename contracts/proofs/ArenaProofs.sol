// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {Beacon, IArena, LeagueTerms, Market, Record, Round, Timing} from "../src/interfaces/IArena.sol";
import {IResolver, MarketStatus} from "../src/interfaces/IResolver.sol";
import {Proof, covers, deploy, isShortOfGas, oneOf, vm} from "./Proof.sol";

/// @notice The shipped arena, with one round of two markets. This contract is its operator, a resolver that
/// can say anything, and an agent whose wallet accepts every signature.
contract ArenaProofs is Proof, IResolver {
    enum State {
        Sealed,
        Revealed,
        Forfeited,
        Scored
    }

    uint40 private constant DEADLINE = 1_767_229_200;
    uint40 private constant END = DEADLINE + 1 days;
    uint32 private constant GRACE = 3 days;
    uint256 private constant OPENING_SIZE = 65 + 2 * 2;

    IArena private arena;
    bytes32[] private ids = [bytes32(0), bytes32(uint256(1))];
    uint256[2] private statuses = [uint256(MarketStatus.Open), uint256(MarketStatus.Open)];

    function setUp() public {
        vm.warp(DEADLINE - 1 hours);
        arena = IArena(deploy("Arena", ""));
        arena.createLeague(_terms());
        arena.openRound(1, DEADLINE, _markets(END));
    }

    /// @notice For any forecast and outcomes. The quick proof has a price for one market only.
    function check_openingNeverScoresWorseThanForfeiting(uint16[2] memory forecast) public neverReverts {
        _openingIsNoWorse(forecast, [uint16(5000), 65_535]);
    }

    function deep_openingNeverScoresWorseThanForfeiting(uint16[2] memory forecast, uint16[2] memory prices)
        public
        neverReverts
    {
        _assumeIsPrice(prices[0]);
        _assumeIsPrice(prices[1]);
        _openingIsNoWorse(forecast, prices);
    }

    /// @notice Whoever calls, however late, and whether or not the entry was revealed or forfeited first.
    function check_anybodyCanGiveAnEntryItsTrueScore(address[4] memory callers, uint32[3] memory waits)
        public
        neverReverts
    {
        (bytes memory entries, bytes memory opening) = _enter([uint16(9000), 4000]);
        _postBaseline([uint16(5000), 5000]);
        State state = State(oneOf(3));
        vm.prank(callers[0]);
        arena.reveal(1, entries, state == State.Revealed ? opening : bytes(""));

        statuses = [uint256(MarketStatus.Yes), uint256(MarketStatus.No)];
        vm.warp(uint256(END) + waits[0]);
        vm.prank(callers[1]);
        arena.resolve(1, ids);
        if (state == State.Forfeited) {
            vm.warp(uint256(END) + waits[0] + GRACE + waits[1]);
            vm.prank(callers[2]);
            arena.forfeit(1, entries);
        }
        (, Record memory record) = arena.getRecord(1, address(this));
        covers(
            "anybodyCan: a stranger opens a forfeited entry",
            record.forfeits == 1 && callers[3] != address(this)
        );
        covers(
            "anybodyCan: a stranger scores a revealed entry",
            state == State.Revealed && callers[3] != address(this)
        );

        vm.warp(
            uint256(END) + waits[0] + (state == State.Forfeited ? uint256(GRACE) + waits[1] : 0) + waits[2]
        );
        vm.prank(callers[3]);
        arena.settle(1, entries, opening);
        (, record) = arena.getRecord(1, address(this));
        assert(record.settled == 1 && record.forfeits == 0 && record.predictions == 2);
        assert(record.agentError == 17e6 && record.marketError == 50e6);
    }

    /// @notice Whoever sends it, at any time.
    function check_aCommitLandsUntilTheDeadline(address caller, uint40 time, bytes32 commitment)
        public
        neverReverts
    {
        bytes memory call = abi.encodeCall(IArena.commit, (1, _commit(commitment)));
        vm.warp(time);
        vm.prank(caller);
        (bool done, bytes memory reason) = address(arena).call(call);
        if (!done && isShortOfGas(reason)) return;
        covers("aCommitLands: in the last second", done && time == DEADLINE - 1);
        covers("aCommitLands: too late", !done);
        assert(done == (time < DEADLINE) && arena.hasEntered(1, address(this)) == done);
    }

    /// @notice From each state of an entry, after any one call that can bear on it.
    function check_noEntryCountsTwice() public neverReverts {
        (bytes memory entries, bytes memory opening) = _enter([uint16(9000), 4000]);
        assert(arena.commit(1, _commit(bytes32(vm.randomUint(256)))) == 0);
        _postBaseline([uint16(5000), 5000]);
        _resolve([uint256(MarketStatus.Yes), uint256(MarketStatus.No)]);
        State state = State(oneOf(4));
        if (state == State.Revealed) arena.reveal(1, entries, opening);
        if (state == State.Forfeited) arena.forfeit(1, entries);
        if (state == State.Scored) arena.settle(1, entries, opening);

        uint256 kind = oneOf(3);
        if (kind == 0) arena.forfeit(1, entries);
        if (kind == 1) arena.reveal(1, entries, bytes.concat(_anyOpening(opening), opening));
        if (kind == 2) arena.settle(1, entries, bytes.concat(_anyOpening(opening), opening));

        (uint256 made, Record memory record) = arena.getRecord(1, address(this));
        uint256 settled = arena.getBatch(1, keccak256(entries)).settled;
        covers("noEntryCountsTwice: a second settlement", state == State.Scored && kind == 2);
        covers(
            "noEntryCountsTwice: a forfeit that is opened", state == State.Forfeited && record.forfeits == 0
        );
        assert(made == 1 && settled <= 1 && record.settled == settled && record.forfeits <= settled);
        assert(record.predictions == 2 * settled && record.marketError == 50e6 * settled);
        assert(record.agentError == (record.forfeits == 1 ? 200e6 : 17e6) * settled);
    }

    /// @notice After any one call by anybody at any time, whatever the resolver says by then.
    function check_aBaselineAndOutcomesNeverChange(address caller, uint32 time) public neverReverts {
        (bytes memory entries,) = _enter([uint16(1), 2]);
        _postBaseline([uint16(3000), 7000]);
        if (oneOf(2) == 1) _resolve([uint256(MarketStatus.Yes), uint256(MarketStatus.Split)]);
        _staysAsItIs(entries, caller, time);
    }

    function deep_aBaselineAndOutcomesNeverChange(uint16 price, address caller, uint32 time)
        public
        neverReverts
    {
        _assumeIsPrice(price);
        (bytes memory entries,) = _enter([uint16(1), 2]);
        _postBaseline([price, 7000]);
        if (oneOf(2) == 1) _resolve([uint256(MarketStatus.Yes), uint256(MarketStatus.No)]);
        _staysAsItIs(entries, caller, time);
    }

    function status(bytes32 id) external view returns (MarketStatus) {
        require(statuses[uint256(id)] <= uint256(MarketStatus.Split));
        return MarketStatus(statuses[uint256(id)]);
    }

    function isValidSignature(bytes32, bytes calldata) external pure returns (bytes4) {
        return this.isValidSignature.selector;
    }

    /// @dev One path opens the entry at once, and the other after its forfeit.
    function _openingIsNoWorse(uint16[2] memory forecast, uint16[2] memory prices) private {
        (bytes memory entries, bytes memory opening) = _enter(forecast);
        _postBaseline(prices);
        _resolve([_anyStatus(), _anyStatus()]);
        Round memory round = arena.getRound(1);
        uint256 worst = round.countedCount * uint256(1e8);
        if (oneOf(2) == 1) {
            arena.forfeit(1, entries);
            (, Record memory forfeited) = arena.getRecord(1, address(this));
            assert(forfeited.agentError == worst && forfeited.predictions == round.countedCount);
            assert(forfeited.marketError == round.marketError);
            covers("openingNever: a forfeit over a counted market", worst != 0);
        }

        arena.settle(1, entries, opening);
        (, Record memory opened) = arena.getRecord(1, address(this));
        assert(opened.agentError <= worst);
        covers("openingNever: a forecast that cannot be opened", opened.settled == 0);
        if (forecast[0] > 10_000 || forecast[1] > 10_000) return;
        assert(opened.settled == 1 && opened.forfeits == 0 && opened.predictions == round.countedCount);
        assert(opened.marketError == round.marketError);
    }

    function _staysAsItIs(bytes memory entries, address caller, uint32 time) private {
        Round memory before = arena.getRound(1);
        statuses = [vm.randomUint(3), vm.randomUint(3)];
        bytes memory call = _anyCall(entries);
        vm.warp(time);
        vm.prank(caller);
        (bool done,) = address(arena).call(call);
        vm.assume(done); // one that fails changes nothing

        Round memory round = arena.getRound(1);
        assert(keccak256(abi.encode(round.prices)) == keccak256(abi.encode(before.prices)));
        assert(round.roundHash == before.roundHash && round.marketIdsHash == before.marketIdsHash);
        covers("aBaselineAnd: the round is resolved", before.resolvedAt != round.resolvedAt);
        if (before.resolvedAt == 0) return;
        covers("aBaselineAnd: a call after the outcomes", true);
        assert(round.resolvedAt == before.resolvedAt && round.marketError == before.marketError);
        assert(round.counted == before.counted && round.yes == before.yes);
    }

    /// @dev Each of the arena's eight functions that write.
    function _anyCall(bytes memory entries) private view returns (bytes memory) {
        uint256 kind = oneOf(8);
        uint16[] memory prices = new uint16[](2);
        (prices[0], prices[1]) = (uint16(vm.randomUint(16)), uint16(vm.randomUint(16)));
        bytes memory opening = bytes.concat(hex"00", vm.randomBytes(OPENING_SIZE - 1));
        if (kind == 0) return abi.encodeCall(IArena.createLeague, (_terms()));
        if (kind == 1) return abi.encodeCall(IArena.openRound, (1, END, _markets(END + 1 days)));
        if (kind == 2) return abi.encodeCall(IArena.commit, (1, _commit(bytes32(vm.randomUint(256)))));
        if (kind == 3) return abi.encodeCall(IArena.postBaseline, (1, ids, prices, 0));
        if (kind == 4) return abi.encodeCall(IArena.reveal, (1, entries, opening));
        if (kind == 5) return abi.encodeCall(IArena.resolve, (1, ids));
        if (kind == 6) return abi.encodeCall(IArena.settle, (1, entries, opening));
        return abi.encodeCall(IArena.forfeit, (1, entries));
    }

    function _anyStatus() private view returns (uint256 any) {
        any = vm.randomUint(3);
        vm.assume(any <= uint256(MarketStatus.Split));
    }

    /// @dev The true one, or any bytes at all for this entry's index or the next.
    function _anyOpening(bytes memory opening) private view returns (bytes memory) {
        uint256 index = oneOf(3);
        return index == 2 ? opening : abi.encodePacked(uint8(index), vm.randomBytes(OPENING_SIZE - 1));
    }

    function _enter(uint16[2] memory forecast) private returns (bytes memory entries, bytes memory opening) {
        (bytes32 reasoning, bytes32 salt) = (bytes32(vm.randomUint(256)), bytes32(vm.randomUint(256)));
        bytes32 kind = keccak256(
            "Forecast(uint256 roundId,address agent,uint16[] probabilities,bytes32 reasoningHash,bytes32 salt)"
        );
        bytes32 message =
            keccak256(abi.encode(kind, 1, this, keccak256(abi.encode(forecast)), reasoning, salt));
        kind = keccak256("EIP712Domain(string name,string version,uint256 chainId,address verifyingContract)");
        bytes32 domain =
            keccak256(abi.encode(kind, keccak256("Sealcast"), keccak256("1"), block.chainid, arena));
        bytes32 commitment = keccak256(bytes.concat(hex"1901", domain, message));

        assert(arena.commit(1, _commit(commitment)) == 1);
        entries = abi.encodePacked(this, commitment);
        opening = abi.encodePacked(uint8(0), reasoning, salt, forecast[0], forecast[1]);
    }

    function _postBaseline(uint16[2] memory given) private {
        uint16[] memory prices = new uint16[](2);
        (prices[0], prices[1]) = (given[0], given[1]);
        vm.warp(DEADLINE);
        arena.postBaseline(1, ids, prices, 0);
    }

    /// @dev After the expiry, so that any status will do. The grace period then passes too.
    function _resolve(uint256[2] memory outcomes) private {
        statuses = outcomes;
        vm.warp(END + 14 days);
        arena.resolve(1, ids);
        vm.warp(END + 14 days + GRACE);
    }

    function _assumeIsPrice(uint16 price) private pure {
        unchecked {
            vm.assume(price + 1 <= 10_001); // 65,535 stands for none, and wraps around
        }
    }

    function _commit(bytes32 commitment) private view returns (bytes memory) {
        return abi.encodePacked(this, commitment, uint16(0), uint16(0));
    }

    function _terms() private view returns (LeagueTerms memory terms) {
        terms.resolver = this;
        terms.timing = Timing(10 minutes, 5 minutes, 14 days, GRACE);
        terms.beacon = Beacon(0, "", 1_692_803_367, 3);
    }

    function _markets(uint40 end) private view returns (Market[] memory markets) {
        markets = new Market[](2);
        (markets[0].id, markets[1].id) = (ids[0], ids[1]);
        (markets[0].end, markets[1].end) = (end, end);
    }
}
