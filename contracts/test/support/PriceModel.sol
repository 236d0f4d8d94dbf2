// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {StubFeed, WithFeeds} from "./Feeds.sol";
import {vm} from "./Vm.sol";

/// @notice Keeps its own copy of all that the feeds wrote, and works out prices and baselines from it plainly.
abstract contract PriceModel is WithFeeds {
    struct Written {
        int256 answer;
        uint256 time; // 0 for a gap
    }

    /// @dev Round n is at index n - 1.
    mapping(StubFeed => mapping(uint16 phase => Written[])) private written;

    function write(StubFeed feed, uint16 phase, int256 answer) internal {
        feed.write(phase, answer);
        written[feed][phase].push(Written(answer, block.timestamp));
    }

    function leaveGap(StubFeed feed, uint16 phase) internal {
        feed.skip(phase, 1);
        written[feed][phase].push();
    }

    /// @notice Whether the resolver can say nothing final about that price now.
    function isUnknown(StubFeed feed, uint16 phase, uint32 time) internal view returns (bool) {
        bool isSilent =
            feed.refusesReaders() || phase > feed.phaseId() || !_isBy(written[feed][phase], 1, 2 ** 32);
        return isSilent && !prices.isRemembered(feed, phase, time);
    }

    function modelPrice(StubFeed feed, uint16 phase, uint32 time) internal view returns (uint256) {
        if (isUnknown(feed, phase, time)) return 0;
        Written[] storage rounds = written[feed][phase];
        uint256 number = _numberAt(rounds, time);
        if (number == 0 || _isBy(rounds, number + 2, time)) return 0;
        Written storage round = rounds[number - 1];
        bool isGood = round.answer > 0 && round.answer < 2 ** 128 && round.time + MAX_AGE >= time;
        return isGood ? uint256(round.answer) : 0;
    }

    function modelChances(StubFeed feed, uint16 phase, uint32 deadline)
        internal
        view
        returns (uint16[3] memory chances)
    {
        uint256 squares;
        uint256 count;
        uint256 later = modelPrice(feed, phase, deadline);
        if (later == 0) return [NO_PRICE, NO_PRICE, NO_PRICE];
        for (uint32 ago = 1; ago <= 12; ++ago) {
            uint256 earlier = modelPrice(feed, phase, deadline - ago * HOUR);
            if (earlier != 0 && later != 0) {
                int256 change = (int256(later) - int256(earlier)) * 1e6 / int256(earlier);
                squares += change > 1e6 ? 1e12 : uint256(change * change);
                ++count;
            }
            later = earlier;
        }
        if (count < 6) return [NO_PRICE, NO_PRICE, NO_PRICE];
        for (uint256 i; i < 3; ++i) {
            int256 x = int256(threeOffsets()[i]) * 100;
            int256 root = int256(_squareRoot(squares / count + uint256(x * x)));
            chances[i] = uint16(uint256(5000 + 5000 * x / (root + 1)));
        }
    }

    /// @dev The last round by then. Past a gap, the rule is the search itself.
    function _numberAt(Written[] storage rounds, uint256 time) private view returns (uint256 number) {
        while (_isBy(rounds, number + 1, time)) ++number;
        if (number == rounds.length || rounds[number].time != 0) return number;

        uint256 beforeTheGap = number;
        number = 0;
        for (uint256 step = 1024; step != 0; step /= 2) {
            if (_isBy(rounds, number + step, time)) number += step;
        }
        vm.assertLe(beforeTheGap, number);
    }

    function _isBy(Written[] storage rounds, uint256 number, uint256 time) private view returns (bool) {
        return number <= rounds.length && rounds[number - 1].time != 0 && rounds[number - 1].time <= time;
    }

    function _squareRoot(uint256 square) private pure returns (uint256 root) {
        for (uint256 step = 2 ** 24; step != 0; step /= 2) {
            if ((root + step) ** 2 <= square) root += step;
        }
    }
}
