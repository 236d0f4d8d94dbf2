// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {Settler} from "../src/Settler.sol";
import {IArena, Record} from "../src/interfaces/IArena.sol";
import {Base, Entry, Play} from "./support/Base.sol";
import {vm} from "./support/Vm.sol";

contract SettlerTest is Base {
    Settler private settler;
    Play private play;
    Settler.Opened[] private batches;
    bytes[] private entries;

    function setUp() public override {
        super.setUp();
        settler = Settler(deploy("Settler", ""));
        play = open(1);
        for (uint16 key = 1; key <= 3; ++key) {
            Entry memory entry = enter(play, key, bps(key * 1000));
            batches.push(Settler.Opened(listed(entry), opening(0, entry)));
            entries.push(listed(entry));
        }
        baseline(play, bps(5000));
    }

    function test_itRevealsEveryBatch() public {
        settler.reveal(arena, play.id, batches);
        _assertAll(1, 0);
    }

    function test_itSettlesEveryBatchThoughARivalSettledOneFirst() public {
        resolve(play, "N");
        arena.settle(play.id, batches[1].entries, batches[1].openings);
        settler.settle(arena, play.id, batches);

        _assertAll(1, 1);
        for (uint72 key = 1; key <= 3; ++key) {
            assertRecord(vm.addr(key), Record(1, 0, 1, (key * 1000) ** 2, 25e6));
        }
    }

    function test_itForfeitsEveryBatchButNoSoonerThanTheArenaAllows() public {
        resolve(play, "N");
        expectError(IArena.TooEarly.selector, block.timestamp + GRACE);
        settler.forfeit(arena, play.id, entries);

        vm.warp(block.timestamp + GRACE);
        settler.forfeit(arena, play.id, entries);
        _assertAll(0, 1);
    }

    function testFuzz_withAnyGasLimitItSettlesAllOrNothing(uint256 limit) public {
        resolve(play, "N");
        bytes memory call = abi.encodeCall(Settler.settle, (arena, play.id, batches));
        (bool done,) = address(settler).call{gas: limit % 400_000}(call);
        _assertAll(done ? 1 : 0, done ? 1 : 0);
    }

    function _assertAll(uint256 opened, uint256 settled) private view {
        for (uint256 i; i < entries.length; ++i) {
            assertBatch(play, entries[i], opened, settled);
        }
    }
}
