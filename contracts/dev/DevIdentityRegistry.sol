// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {ERC721} from "@openzeppelin/contracts/token/ERC721/ERC721.sol";
import {EIP712} from "@openzeppelin/contracts/utils/cryptography/EIP712.sol";
import {ECDSA} from "@openzeppelin/contracts/utils/cryptography/ECDSA.sol";
import {SignatureChecker} from "@openzeppelin/contracts/utils/cryptography/SignatureChecker.sol";

/// @notice A stand-in for the ERC-8004 Identity Registry, for local chains only.
contract DevIdentityRegistry is ERC721, EIP712 {
    struct MetadataEntry {
        string metadataKey;
        bytes metadataValue;
    }

    event Registered(uint256 indexed agentId, string agentURI, address indexed owner);
    event URIUpdated(uint256 indexed agentId, string newURI, address indexed updatedBy);
    event MetadataSet(uint256 indexed agentId, string indexed indexedKey, string key, bytes value);

    string private constant WALLET_KEY = "agentWallet";
    bytes32 private constant WALLET_TYPE =
        keccak256("AgentWalletSet(uint256 agentId,address newWallet,address owner,uint256 deadline)");

    uint256 private nextId;
    mapping(uint256 agentId => string) private uris;
    mapping(uint256 agentId => mapping(string key => bytes)) private metadata;

    constructor() ERC721("Local agent", "AGENT") EIP712("ERC8004IdentityRegistry", "1") {}

    function register() external returns (uint256) {
        return register("");
    }

    function register(string memory agentURI) public returns (uint256 agentId) {
        agentId = nextId++;
        uris[agentId] = agentURI;
        emit Registered(agentId, agentURI, msg.sender);
        _store(agentId, WALLET_KEY, abi.encodePacked(msg.sender));
        _safeMint(msg.sender, agentId);
    }

    function register(string memory agentURI, MetadataEntry[] memory entries)
        external
        returns (uint256 agentId)
    {
        agentId = register(agentURI);
        for (uint256 i; i < entries.length; ++i) {
            setMetadata(agentId, entries[i].metadataKey, entries[i].metadataValue);
        }
    }

    function setAgentURI(uint256 agentId, string calldata newURI) external {
        _checkCaller(agentId);
        uris[agentId] = newURI;
        emit URIUpdated(agentId, newURI, msg.sender);
    }

    function setMetadata(uint256 agentId, string memory key, bytes memory value) public {
        _checkCaller(agentId);
        require(keccak256(bytes(key)) != keccak256(bytes(WALLET_KEY)), "the wallet needs a signature");
        _store(agentId, key, value);
    }

    function setAgentWallet(uint256 agentId, address wallet, uint256 deadline, bytes calldata signature)
        external
    {
        _checkCaller(agentId);
        require(
            block.timestamp <= deadline && deadline <= block.timestamp + 5 minutes, "deadline out of range"
        );
        bytes32 digest =
            _hashTypedDataV4(keccak256(abi.encode(WALLET_TYPE, agentId, wallet, ownerOf(agentId), deadline)));
        (address signer,,) = ECDSA.tryRecover(digest, signature);
        require(
            wallet != address(0)
                && (signer == wallet
                    || SignatureChecker.isValidERC1271SignatureNow(wallet, digest, signature)),
            "the wallet did not sign"
        );
        _store(agentId, WALLET_KEY, abi.encodePacked(wallet));
    }

    function unsetAgentWallet(uint256 agentId) external {
        _checkCaller(agentId);
        _store(agentId, WALLET_KEY, "");
    }

    function getMetadata(uint256 agentId, string calldata key) external view returns (bytes memory) {
        return metadata[agentId][key];
    }

    function getAgentWallet(uint256 agentId) external view returns (address) {
        return address(bytes20(metadata[agentId][WALLET_KEY]));
    }

    function tokenURI(uint256 agentId) public view override returns (string memory) {
        _requireOwned(agentId);
        return uris[agentId];
    }

    function isAuthorizedOrOwner(address spender, uint256 agentId) public view returns (bool) {
        return _isAuthorized(ownerOf(agentId), spender, agentId);
    }

    function _update(address to, uint256 agentId, address caller) internal override returns (address from) {
        from = super._update(to, agentId, caller);
        if (from != address(0)) _store(agentId, WALLET_KEY, "");
    }

    function _store(uint256 agentId, string memory key, bytes memory value) private {
        metadata[agentId][key] = value;
        emit MetadataSet(agentId, key, key, value);
    }

    function _checkCaller(uint256 agentId) private view {
        require(isAuthorizedOrOwner(msg.sender, agentId), "neither owner nor approved");
    }
}
