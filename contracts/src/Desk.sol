// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {Ownable, Ownable2Step} from "@openzeppelin/contracts/access/Ownable2Step.sol";
import {CtfResolver} from "./CtfResolver.sol";
import {IArena, LeagueTerms, Market} from "./interfaces/IArena.sol";
import {MarketStatus} from "./interfaces/IResolver.sol";

/// @notice The part of the Gnosis ConditionalTokens contract that an oracle uses.
interface IPayoutReports {
    function reportPayouts(bytes32 questionId, uint256[] calldata payouts) external;
}

// Slither: the arena makes only static calls and the ConditionalTokens contract makes none, so neither can
// call back. The state that follows a call is its answer: a league's id or a round's.
// slither-disable-start calls-loop,reentrancy-no-eth,reentrancy-benign,reentrancy-events

/// @notice The operator of one league. Its owner chooses the keys that do the daily work, so a key can be
/// replaced. It opens no deadline twice, so a standby operator is safe.
/// @dev It is also the oracle of the league's own questions. It has no power that a plain key would not have.
contract Desk is Ownable2Step {
    /// @notice Where a league goes on once its rules had to change.
    struct Successor {
        uint64 chainId;
        address arena;
        uint40 leagueId;
        string url;
    }

    event KeysSet(address[] keys);
    event SuccessorNamed(Successor successor);

    error NotAKey();
    error LeagueAlreadyCreated();
    error DeadlineAlreadyOpened(uint256 roundId);
    error BadOutcomes();
    error TooManyKeys();
    error UrlTooLong();

    uint256 private constant MAX_KEYS = 16;
    uint256 private constant MAX_URL = 512;

    /// @dev Never changes. It is in storage so that every deployment has the same code hash.
    // slither-disable-next-line immutable-states
    IArena public arena;
    /// @notice 0 until the league is created.
    uint40 public leagueId;

    /// @notice The round with that commit deadline, or 0.
    mapping(uint40 commitDeadline => uint256 roundId) public roundAt;
    address[] private allowed;
    Successor private named;

    modifier onlyKey() {
        require(isKey(msg.sender), NotAKey());
        _;
    }

    /// @dev The owner is an argument because under CREATE2 the sender is the factory.
    constructor(IArena arena_, address owner_, address firstKey) Ownable(owner_) {
        arena = arena_;
        allowed.push(firstKey);
        emit KeysSet(allowed);
    }

    /// @notice Replaces all the keys at once, so that no forgotten one keeps its power.
    function setKeys(address[] calldata keys_) external onlyOwner {
        require(keys_.length <= MAX_KEYS, TooManyKeys());
        allowed = keys_;
        emit KeysSet(keys_);
    }

    /// @notice Only a signpost: it changes no round and no record, and the owner can correct it.
    function nameSuccessor(Successor calldata next) external onlyOwner {
        require(bytes(next.url).length <= MAX_URL, UrlTooLong());
        named = next;
        emit SuccessorNamed(next);
    }

    function createLeague(LeagueTerms calldata terms) external onlyKey returns (uint256) {
        require(leagueId == 0, LeagueAlreadyCreated());
        leagueId = uint40(arena.createLeague(terms));
        return leagueId;
    }

    function openRound(uint40 commitDeadline, Market[] calldata markets)
        external
        onlyKey
        returns (uint256 roundId)
    {
        roundId = roundAt[commitDeadline];
        require(roundId == 0, DeadlineAlreadyOpened(roundId));
        roundId = arena.openRound(leagueId, commitDeadline, markets);
        roundAt[commitDeadline] = roundId;
    }

    function postBaseline(
        uint256 roundId,
        bytes32[] calldata marketIds,
        uint16[] calldata prices,
        bytes32 evidenceHash
    ) external onlyKey {
        arena.postBaseline(roundId, marketIds, prices, evidenceHash);
    }

    /// @notice Reports own questions as Yes, No or Split: all of them, or none. Each can be reported once.
    function report(bytes32[] calldata questionIds, MarketStatus[] calldata outcomes) external onlyKey {
        require(outcomes.length == questionIds.length, BadOutcomes());
        CtfResolver resolver = CtfResolver(address(arena.getLeague(leagueId).resolver));
        IPayoutReports ctf = IPayoutReports(address(resolver.ctf()));

        uint256[] memory payouts = new uint256[](2);
        for (uint256 i; i < outcomes.length; ++i) {
            require(outcomes[i] >= MarketStatus.Yes, BadOutcomes());
            payouts[0] = outcomes[i] == MarketStatus.No ? 0 : 1;
            payouts[1] = outcomes[i] == MarketStatus.Yes ? 0 : 1;
            ctf.reportPayouts(questionIds[i], payouts);
        }
    }

    /// @notice Its `leagueId` is 0 while none is named.
    function successor() external view returns (Successor memory) {
        return named;
    }

    function keys() external view returns (address[] memory) {
        return allowed;
    }

    function isKey(address key) public view returns (bool) {
        uint256 count = allowed.length;
        for (uint256 i; i < count; ++i) {
            if (allowed[i] == key) return true;
        }
        return false;
    }
}
// slither-disable-end calls-loop,reentrancy-no-eth,reentrancy-benign,reentrancy-events
