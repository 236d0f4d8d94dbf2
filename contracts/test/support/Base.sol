// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {
    Batch,
    Beacon,
    IArena,
    LeagueKind,
    LeagueTerms,
    Market,
    Record,
    Timing
} from "../../src/interfaces/IArena.sol";
import {MarketStatus} from "../../src/interfaces/IResolver.sol";
import {Journal} from "../../src/libraries/Journal.sol";
import {StubResolver} from "./Stubs.sol";
import {Vm, vm} from "./Vm.sol";

/// @notice A round as a client sees it.
struct Play {
    uint256 id;
    bytes32 hash;
    uint40 deadline;
    uint40 end;
    bytes32[] ids;
}

/// @notice A forecast with all that its author knows.
struct Entry {
    uint256 key;
    address agent;
    uint16[] probabilities;
    bytes32 reasoningHash;
    bytes32 salt;
    bytes32 commitment;
}

/// @notice One league, run by the test contract, and a plain client for it that shares no code with the arena.
abstract contract Base {
    uint256 internal constant ALICE = 0xa11ce;
    uint256 internal constant BOB = 0xb0b;
    uint256 internal constant MALLORY = 0xbad;
    address internal constant STRANGER = address(0x5712a);

    uint40 internal constant START = 1_767_225_600;
    uint32 internal constant WINDOW = 10 minutes;
    uint32 internal constant UNLOCK = 5 minutes;
    uint32 internal constant EXPIRY = 14 days;
    uint32 internal constant GRACE = 3 days;
    uint16 internal constant NO_PRICE = 65_535;
    uint16 internal constant RESOLVED_EARLY = 65_534;
    uint256 internal constant WORST = 1e8;

    IArena internal arena;
    StubResolver internal resolver;
    uint256 internal league;
    uint256 private marketsMade;

    function setUp() public virtual {
        vm.warp(START);
        vm.roll(100);
        arena = IArena(deploy("Arena", ""));
        resolver = StubResolver(create(vm.getCode("Stubs.sol:StubResolver")));
        league = arena.createLeague(terms());
    }

    function deploy(string memory name, bytes memory arguments) internal returns (address) {
        return create(bytes.concat(creationCode(name), arguments));
    }

    /// @dev The bytecode that the package ships. Only scripts/contract-coverage needs forge's own build.
    function creationCode(string memory name) internal view returns (bytes memory) {
        bool fromSource = vm.envOr("SEALCAST_FROM_SOURCE", false) && bytes3(bytes(name)) != "Dev";
        return fromSource
            ? vm.getCode(string.concat(name, ".sol:", name))
            : vm.parseJsonBytes(
                vm.readFile(string.concat("src/sealcast/contracts/artifacts/", name, ".json")), ".bytecode"
            );
    }

    function create(bytes memory code) internal returns (address created) {
        assembly {
            created := create(0, add(code, 32), mload(code))
        }
        require(created != address(0), "deployment failed");
    }

    function terms() internal view returns (LeagueTerms memory made) {
        made.name = "Test";
        made.kind = LeagueKind.Simulated;
        made.resolver = resolver;
        made.timing = Timing(WINDOW, UNLOCK, EXPIRY, GRACE);
        made.beacon = Beacon(keccak256("beacon"), hex"01", 1_692_803_367, 3);
    }

    // The operator and the oracle.

    function newMarkets(uint256 count, uint40 end) internal returns (Market[] memory markets) {
        markets = new Market[](count);
        for (uint256 i; i < count; ++i) {
            markets[i].id = keccak256(abi.encode(++marketsMade));
            markets[i].question = "Will it?";
            markets[i].end = end;
            resolver.set(markets[i].id, MarketStatus.Open);
        }
    }

    function open(uint256 marketCount) internal returns (Play memory) {
        uint40 deadline = uint40(block.timestamp + 1 hours);
        return open(deadline, newMarkets(marketCount, deadline + 1 days));
    }

    function open(uint40 deadline, Market[] memory markets) internal returns (Play memory play) {
        play.id = arena.openRound(league, deadline, markets);
        play.hash = arena.getRound(play.id).roundHash;
        play.deadline = deadline;
        play.end = arena.getRound(play.id).end;
        play.ids = new bytes32[](markets.length);
        for (uint256 i; i < markets.length; ++i) {
            play.ids[i] = markets[i].id;
        }
    }

    function baseline(Play memory play, uint16[] memory prices) internal {
        vm.warp(play.deadline);
        arena.postBaseline(play.id, play.ids, prices, "evidence");
    }

    /// @param outcomes A letter a market: Y, N, S for split, ? for unknown, or - for open.
    function report(Play memory play, bytes memory outcomes) internal {
        for (uint256 i; i < outcomes.length; ++i) {
            uint8 status;
            while (bytes5("?-YNS")[status] != outcomes[i]) ++status;
            resolver.set(play.ids[i], MarketStatus(status));
        }
    }

    function resolve(Play memory play, bytes memory outcomes) internal {
        report(play, outcomes);
        vm.warp(play.end);
        arena.resolve(play.id, play.ids);
    }

    // Agents and keepers. `enter` makes a batch of one, which the three after it act on.

    function enter(Play memory play, uint256 key, uint16[] memory probabilities)
        internal
        returns (Entry memory entry)
    {
        entry = forecast(play, key, probabilities);
        vm.assertEq(arena.commit(play.id, signed(play, entry, "")), 1, "accepted");
    }

    function reveal(Play memory play, Entry memory entry) internal {
        arena.reveal(play.id, listed(entry), opening(0, entry));
    }

    function settle(Play memory play, Entry memory entry) internal {
        arena.settle(play.id, listed(entry), opening(0, entry));
    }

    function forfeit(Play memory play, Entry memory entry) internal {
        vm.warp(block.timestamp + GRACE);
        arena.forfeit(play.id, listed(entry));
    }

    function forecast(Play memory play, uint256 key, uint16[] memory probabilities)
        internal
        view
        returns (Entry memory)
    {
        return forecastFor(play, key, vm.addr(key), probabilities);
    }

    function forecastFor(Play memory play, uint256 key, address agent, uint16[] memory probabilities)
        internal
        view
        returns (Entry memory entry)
    {
        entry = Entry(key, agent, probabilities, keccak256("why"), keccak256(abi.encode(play.id, key)), 0);
        bytes32 kind = keccak256(
            "Forecast(uint256 roundId,address agent,uint16[] probabilities,bytes32 reasoningHash,bytes32 salt)"
        );
        bytes32 numbers = keccak256(abi.encodePacked(probabilities));
        entry.commitment = digest(
            address(arena), abi.encode(kind, play.id, agent, numbers, entry.reasoningHash, entry.salt)
        );
    }

    function signatureOf(Play memory play, Entry memory entry, bytes memory envelope)
        internal
        view
        returns (bytes memory)
    {
        bytes32 kind = keccak256(
            "Commit(uint256 roundId,bytes32 roundHash,address agent,bytes32 commitment,bytes envelope)"
        );
        bytes memory message =
            abi.encode(kind, play.id, play.hash, entry.agent, entry.commitment, keccak256(envelope));
        return sign(entry.key, digest(address(arena), message));
    }

    function digest(address verifier, bytes memory message) internal view returns (bytes32) {
        bytes32 kind =
            keccak256("EIP712Domain(string name,string version,uint256 chainId,address verifyingContract)");
        bytes32 domain =
            keccak256(abi.encode(kind, keccak256("Sealcast"), keccak256("1"), block.chainid, verifier));
        return keccak256(bytes.concat(hex"1901", domain, keccak256(message)));
    }

    function sign(uint256 key, bytes32 hash) internal pure returns (bytes memory) {
        (uint8 v, bytes32 r, bytes32 s) = vm.sign(key, hash);
        return abi.encodePacked(r, s, v);
    }

    // The packed arguments.

    function signed(Play memory play, Entry memory entry, bytes memory envelope)
        internal
        view
        returns (bytes memory)
    {
        return framed(entry, envelope, signatureOf(play, entry, envelope));
    }

    function framed(Entry memory entry, bytes memory envelope, bytes memory signature)
        internal
        pure
        returns (bytes memory)
    {
        return abi.encodePacked(
            listed(entry), uint16(envelope.length), envelope, uint16(signature.length), signature
        );
    }

    function listed(Entry memory entry) internal pure returns (bytes memory) {
        return abi.encodePacked(entry.agent, entry.commitment);
    }

    function opening(uint256 index, Entry memory entry) internal pure returns (bytes memory packed) {
        packed = abi.encodePacked(uint8(index), entry.reasoningHash, entry.salt);
        for (uint256 i; i < entry.probabilities.length; ++i) {
            packed = abi.encodePacked(packed, entry.probabilities[i]);
        }
    }

    function bps(uint16 a) internal pure returns (uint16[] memory) {
        return filled(1, a);
    }

    function bps(uint16 a, uint16 b) internal pure returns (uint16[] memory list) {
        list = filled(2, a);
        list[1] = b;
    }

    function bps(uint16 a, uint16 b, uint16 c) internal pure returns (uint16[] memory list) {
        list = filled(3, a);
        (list[1], list[2]) = (b, c);
    }

    function filled(uint256 count, uint16 value) internal pure returns (uint16[] memory list) {
        list = new uint16[](count);
        for (uint256 i; i < count; ++i) {
            list[i] = value;
        }
    }

    // Checks.

    function recordOf(address agent) internal view returns (Record memory record) {
        (, record) = arena.getRecord(league, agent);
    }

    function entriesOf(address agent) internal view returns (uint256 entries) {
        (entries,) = arena.getRecord(league, agent);
    }

    /// @param expected Settled, forfeits, predictions, the agent's error and the market's.
    function assertRecord(address agent, Record memory expected) internal view {
        Record memory record = recordOf(agent);
        vm.assertEq(record.settled, expected.settled, "settled");
        vm.assertEq(record.forfeits, expected.forfeits, "forfeits");
        vm.assertEq(record.predictions, expected.predictions, "predictions");
        vm.assertEq(record.agentError, expected.agentError, "the agent's error");
        vm.assertEq(record.marketError, expected.marketError, "the market's error");
    }

    function assertBatch(Play memory play, bytes memory entries, uint256 opened, uint256 settled)
        internal
        view
    {
        Batch memory batch = arena.getBatch(play.id, keccak256(entries));
        vm.assertEq(batch.size, entries.length / 52, "size");
        vm.assertEq(batch.opened, opened, "opened");
        vm.assertEq(batch.settled, settled, "settled");
    }

    /// @notice The journal once the logs of `emitter`, all from the current block, are added to it.
    function extended(Journal memory journal, Vm.Log[] memory logs, address emitter)
        internal
        view
        returns (Journal memory)
    {
        for (uint256 i; i < logs.length; ++i) {
            Vm.Log memory log = logs[i];
            if (log.emitter != emitter) continue;
            (uint256 time, uint256 previousBlock) = abi.decode(log.data, (uint256, uint256));
            vm.assertEq(time, block.timestamp, "the stamp's time");
            vm.assertEq(previousBlock, journal.lastBlock, "the stamp's previous block");
            bytes memory link =
                abi.encode(journal.digest, block.number, log.topics[0], log.topics[1], keccak256(log.data));
            journal = Journal(keccak256(link), journal.count + 1, uint48(block.number));
        }
        return journal;
    }

    function expectError(bytes4 selector, uint256 argument) internal {
        vm.expectRevert(abi.encodeWithSelector(selector, argument));
    }
}
