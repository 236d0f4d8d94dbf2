// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {IERC721Receiver} from "@openzeppelin/contracts/token/ERC721/IERC721Receiver.sol";
import {Strings} from "@openzeppelin/contracts/utils/Strings.sol";
import {IArena, Record} from "./interfaces/IArena.sol";
import {IIdentityRegistry, IReputationRegistry} from "./interfaces/IERC8004.sol";
import {Journal, Stamp} from "./libraries/Journal.sol";
import {Signatures} from "./libraries/Signatures.sol";

// Slither: only the two registries are called, five metrics at most. The state that follows a call is its
// answer: an id or an index. A registry that called back could as well rewrite the feedback itself.
// slither-disable-start calls-loop,reentrancy-no-eth,reentrancy-benign,reentrancy-events

/// @notice Ties addresses to ERC-8004 identities and mirrors their records to the Reputation Registry.
/// @dev Scoring never depends on it. The registries are trusted not to call back, except to mint.
contract Publisher is IERC721Receiver {
    /// @notice One metric's live feedback. Indexes count from 1, so 0 means none.
    struct Feedback {
        uint64 index;
        int128 value;
    }

    event Linked(address indexed agent, Stamp stamp, uint256 agentId, string name, string model);
    event Published(address indexed agent, Stamp stamp, uint256 leagueId, uint256 entries, Record record);
    event Withdrawn(address indexed agent, Stamp stamp, uint256 leagueId);

    error BadSignature();
    error TextTooLong();
    error AddressAlreadyLinked();
    error IdentityAlreadyLinked();
    error NotOwnerOrWallet();
    error NotLinked();
    error NothingToPublish();
    error UnexpectedToken();

    uint256 private constant MAX_LABEL = 64;
    uint256 private constant MAX_URI = 4096;
    uint256 internal constant METRICS = 5;
    /// @dev Alpha and Brier come first. They have 18 decimals and need a prediction; the rest are counts.
    uint256 private constant MEANS = 2;
    int256 private constant SQUARED_POINTS_TO_18_DECIMALS = 1e10;

    bytes32 private constant REGISTER_TYPE =
        keccak256("Register(address agent,string name,string model,string agentURI)");
    bytes32 private constant LINK_TYPE =
        keccak256("Link(address agent,string name,string model,uint256 agentId)");

    // These never change. They are in storage so that every deployment has the same code hash.
    // slither-disable-start immutable-states
    uint256 public deploymentBlock = block.number;
    IArena public arena;
    IIdentityRegistry public identities;
    IReputationRegistry public reputation;
    // slither-disable-end immutable-states

    Journal public journal;
    /// @notice A link is for good in both directions, so an identity cannot move to a luckier address.
    mapping(uint256 agentId => address) public agentOf;
    mapping(address agent => uint256) private agentIds;
    mapping(uint256 leagueId => mapping(address agent => Feedback[METRICS])) private feedback;

    constructor(IArena arena_, IIdentityRegistry identities_, IReputationRegistry reputation_) {
        arena = arena_;
        identities = identities_;
        reputation = reputation_;
    }

    /// @notice Mints an identity to an agent that signed for it. Anyone may pay.
    function register(
        address agent,
        string calldata name,
        string calldata model,
        string calldata agentURI,
        bytes calldata signature
    ) external returns (uint256 agentId) {
        require(bytes(agentURI).length <= MAX_URI, TextTooLong());
        _checkSignature(REGISTER_TYPE, agent, name, model, keccak256(bytes(agentURI)), signature);

        agentId = identities.register(agentURI);
        _link(agent, agentId, name, model);
        identities.transferFrom(address(this), agent, agentId);
    }

    /// @notice Links an existing identity to its owner or its wallet, which signed for it. Anyone may pay.
    function link(
        address agent,
        string calldata name,
        string calldata model,
        uint256 agentId,
        bytes calldata signature
    ) external {
        _checkSignature(LINK_TYPE, agent, name, model, bytes32(agentId), signature);
        require(
            identities.ownerOf(agentId) == agent || identities.getAgentWallet(agentId) == agent,
            NotOwnerOrWallet()
        );

        _link(agent, agentId, name, model);
    }

    /// @notice Replaces the feedback for each metric that has changed. Anyone may call it.
    /// @dev An owner blocks new feedback by approving this contract. The old is then withdrawn all the same.
    function publish(uint256 leagueId, address agent) external virtual {
        (bool linked, uint256 agentId) = identityOf(agent);
        require(linked, NotLinked());
        (uint256 entries, Record memory record) = arena.getRecord(leagueId, agent);
        require(entries != 0, NothingToPublish());
        bool blocked = _isBlocked(agentId);

        int128[METRICS] memory values = _values(entries, record);
        bool changed = false;
        for (uint256 metric; metric < METRICS; ++metric) {
            Feedback storage live = feedback[leagueId][agent][metric];
            bool wanted = !blocked && (metric >= MEANS || record.predictions != 0);
            if (live.index == 0 ? !wanted : wanted && live.value == values[metric]) continue;
            changed = true;
            if (live.index != 0) reputation.revokeFeedback(agentId, live.index);
            live.index = wanted ? _give(agentId, leagueId, metric, values[metric]) : 0;
            live.value = values[metric];
        }
        require(changed, NothingToPublish());

        Stamp memory stamp = journal.nextStamp();
        if (blocked) {
            emit Withdrawn(agent, stamp, leagueId);
            journal.add(Withdrawn.selector, uint160(agent), abi.encode(stamp, leagueId));
        } else {
            emit Published(agent, stamp, leagueId, entries, record);
            journal.add(Published.selector, uint160(agent), abi.encode(stamp, leagueId, entries, record));
        }
    }

    /// @dev Identities count from 0, so the id alone cannot say whether there is one.
    function identityOf(address agent) public view returns (bool linked, uint256 agentId) {
        agentId = agentIds[agent];
        linked = agent != address(0) && agentOf[agentId] == agent;
    }

    /// @notice Where the live feedback is: alpha, Brier, entries, settled and forfeits, in that order.
    /// @dev The registry's summary scans all that was ever withdrawn. With an index, one read does.
    function feedbackOf(uint256 leagueId, address agent)
        external
        view
        virtual
        returns (Feedback[METRICS] memory)
    {
        return feedback[leagueId][agent];
    }

    function onERC721Received(address operator, address, uint256, bytes calldata)
        external
        view
        returns (bytes4)
    {
        require(operator == address(this), UnexpectedToken());
        return IERC721Receiver.onERC721Received.selector;
    }

    function _link(address agent, uint256 agentId, string calldata name, string calldata model) private {
        (bool linked,) = identityOf(agent);
        require(!linked, AddressAlreadyLinked());
        require(agentOf[agentId] == address(0), IdentityAlreadyLinked());
        require(bytes(name).length <= MAX_LABEL && bytes(model).length <= MAX_LABEL, TextTooLong());

        agentOf[agentId] = agent;
        agentIds[agent] = agentId;

        Stamp memory stamp = journal.nextStamp();
        emit Linked(agent, stamp, agentId, name, model);
        journal.add(Linked.selector, uint160(agent), abi.encode(stamp, agentId, name, model));
    }

    function _give(uint256 agentId, uint256 leagueId, uint256 metric, int128 value)
        private
        returns (uint64 index)
    {
        string[METRICS] memory tags = ["alpha", "brier", "entries", "settled", "forfeits"];
        string memory league = string.concat("league-", Strings.toString(leagueId));
        reputation.giveFeedback(agentId, value, metric < MEANS ? 18 : 0, tags[metric], league, "", "", 0);
        return reputation.getLastIndex(agentId, address(this));
    }

    /// @dev The registry takes no feedback from an identity's owner or from those it approves. Its own
    /// `isAuthorizedOrOwner` is missing from some of its published ABIs, so this asks in plain ERC-721.
    function _isBlocked(uint256 agentId) internal view returns (bool) {
        address owner = identities.ownerOf(agentId);
        return owner == address(this) || identities.getApproved(agentId) == address(this)
            || identities.isApprovedForAll(owner, address(this));
    }

    /// @dev An address links once, so a signature needs no nonce.
    function _checkSignature(
        bytes32 messageType,
        address agent,
        string calldata name,
        string calldata model,
        bytes32 lastField,
        bytes calldata signature
    ) private view {
        bytes32 message = keccak256(
            abi.encode(messageType, agent, keccak256(bytes(name)), keccak256(bytes(model)), lastField)
        );
        require(
            Signatures.isValid(agent, Signatures.digest(Signatures.domain(), message), signature),
            BadSignature()
        );
    }

    /// @dev The means lie in [-1, 1] and are cut towards zero.
    function _values(uint256 entries, Record memory record)
        internal
        pure
        returns (int128[METRICS] memory values)
    {
        if (record.predictions != 0) {
            int256 predictions = int256(uint256(record.predictions));
            int256 agentError = int256(uint256(record.agentError));
            int256 gain = int256(uint256(record.marketError)) - agentError;
            values[0] = int128(gain * SQUARED_POINTS_TO_18_DECIMALS / predictions);
            values[1] = int128(agentError * SQUARED_POINTS_TO_18_DECIMALS / predictions);
        }
        values[2] = int128(uint128(entries));
        values[3] = int128(uint128(record.settled));
        values[4] = int128(uint128(record.forfeits));
    }
}
// slither-disable-end calls-loop,reentrancy-no-eth,reentrancy-benign,reentrancy-events
