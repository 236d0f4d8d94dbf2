// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {Strings} from "@openzeppelin/contracts/utils/Strings.sol";
import {Publisher} from "./Publisher.sol";
import {IArena, Record} from "./interfaces/IArena.sol";
import {IIdentityRegistry, IReputationRegistry} from "./interfaces/IERC8004.sol";
import {Stamp} from "./libraries/Journal.sol";

// Slither: as in Publisher, the state that follows a call to the registry is that call's answer.
// slither-disable-start reentrancy-no-eth,reentrancy-benign,reentrancy-events

/// @notice A publisher that keeps one live feedback for each record: its alpha. The whole record goes in the
/// feedback's URI, which the registry only logs.
/// @dev That costs less than half as much. Anyone can make a league, so a reader must ask for one league's tag.
contract CompactPublisher is Publisher {
    /// @dev One slot. The three counts tell one state of a record from every other: each change to a record
    /// raises `entries` or `settled`, or lowers `forfeits`.
    struct Live {
        uint64 index; // counts from 1, so 0 means none
        int64 alpha; // with 18 decimals, from -1 to 1
        uint32 entries;
        uint32 settled;
        uint32 forfeits;
    }

    mapping(uint256 leagueId => mapping(address agent => Live)) private published;

    constructor(IArena arena_, IIdentityRegistry identities_, IReputationRegistry reputation_)
        Publisher(arena_, identities_, reputation_)
    {}

    /// @notice Replaces the feedback if the record has changed. Anyone may call it. A record with no
    /// prediction has no alpha, and is not published.
    /// @dev An owner blocks new feedback by approving this contract. The old is then withdrawn all the same.
    function publish(uint256 leagueId, address agent) external override {
        (bool linked, uint256 agentId) = identityOf(agent);
        require(linked, NotLinked());
        if (_isBlocked(agentId)) return _withdraw(leagueId, agent, agentId);

        (uint256 entries, Record memory record) = arena.getRecord(leagueId, agent);
        Live memory live = published[leagueId][agent];
        bool isCurrent =
            live.entries == entries && live.settled == record.settled && live.forfeits == record.forfeits;
        require(record.predictions != 0 && !isCurrent, NothingToPublish());

        if (live.index != 0) reputation.revokeFeedback(agentId, live.index);
        int128 alpha = _values(entries, record)[0];
        published[leagueId][agent] = Live({
            index: _giveAlpha(agentId, leagueId, alpha, _asUri(entries, record)),
            alpha: int64(alpha),
            entries: uint32(entries),
            settled: record.settled,
            forfeits: record.forfeits
        });

        Stamp memory stamp = journal.nextStamp();
        emit Published(agent, stamp, leagueId, entries, record);
        journal.add(Published.selector, uint160(agent), abi.encode(stamp, leagueId, entries, record));
    }

    /// @notice Where the live feedback is. Only the first, alpha, is ever set.
    function feedbackOf(uint256 leagueId, address agent)
        external
        view
        override
        returns (Feedback[METRICS] memory all)
    {
        Live storage live = published[leagueId][agent];
        all[0] = Feedback({index: live.index, value: live.alpha});
    }

    function _withdraw(uint256 leagueId, address agent, uint256 agentId) private {
        uint64 index = published[leagueId][agent].index;
        require(index != 0, NothingToPublish());

        delete published[leagueId][agent];
        reputation.revokeFeedback(agentId, index);

        Stamp memory stamp = journal.nextStamp();
        emit Withdrawn(agent, stamp, leagueId);
        journal.add(Withdrawn.selector, uint160(agent), abi.encode(stamp, leagueId));
    }

    /// @dev The feedback needs no hash, since its URI is the file itself.
    function _giveAlpha(uint256 agentId, uint256 leagueId, int128 alpha, string memory uri)
        private
        returns (uint64 index)
    {
        string memory league = string.concat("league-", Strings.toString(leagueId));
        reputation.giveFeedback(agentId, alpha, 18, "alpha", league, "", uri, 0);
        return reputation.getLastIndex(agentId, address(this));
    }

    /// @dev A JSON object with its braces and quotes percent-encoded, which is cheaper than base64. The
    /// errors, in squared basis points, are strings because they can outgrow a JavaScript number.
    function _asUri(uint256 entries, Record memory record) private pure returns (string memory) {
        string memory counts = string.concat(
            "data:application/json,%7B%22version%22:1,%22entries%22:",
            Strings.toString(entries),
            ",%22settled%22:",
            Strings.toString(record.settled),
            ",%22forfeits%22:",
            Strings.toString(record.forfeits),
            ",%22predictions%22:",
            Strings.toString(record.predictions)
        );
        return string.concat(
            counts,
            ",%22agent_error%22:%22",
            Strings.toString(record.agentError),
            "%22,%22market_error%22:%22",
            Strings.toString(record.marketError),
            "%22%7D"
        );
    }
}
// slither-disable-end reentrancy-no-eth,reentrancy-benign,reentrancy-events
