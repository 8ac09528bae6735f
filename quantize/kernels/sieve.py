"""Merge the small regions of a map into their neighbours. Label 0 means no data.

A region may take in one neighbour after another, on a thin map a pixel at a time. Its border is
therefore kept up as it grows, and each pixel is looked at only when it joins.
"""

from typing import NamedTuple

from quantize._typing import Array
from quantize.kernels.jit.loader import helper, int64, kernel, uint32

OPEN, SETTLED, GATHERED = range(3)
SIDES = 4


class Border(NamedTuple):
    """Where the growing region touches others: a linked list of contacts for each label."""

    lengths: Array  # int64, by label, all zero: the contacts with it
    latest: Array  # int64, by label: its latest contact
    touched: Array  # int64: the labels whose length is not zero
    contacts: Array  # int64 (SIDES for each member, 2): the pixel, and its label's contact before


class Sieve(NamedTuple):
    """Rows of labels, flat, with a column of zeros after each row and a row before and after."""

    labels: Array
    states: Array  # uint8
    members: Array  # int64: room for the smallest allowed region, and SIDES more
    border: Border


@helper
def _grow(sieve: Sieve, width: int, label: int, done: int, count: int) -> int:
    """Gather the pixels of `label` that are joined to the members from `done` on.

    Returns the count of members, negated if their region is large enough.
    """
    labels, states, members, _ = sieve
    while done < count < len(members) - SIDES:
        place, done = members[done], done + 1
        for neighbor in (place - width, place - 1, place + 1, place + width):
            if labels[uint32(neighbor)] == label:
                if states[uint32(neighbor)] == SETTLED:
                    return -count
                if states[uint32(neighbor)] == OPEN:
                    states[uint32(neighbor)], members[count], count = GATHERED, neighbor, count + 1
    return count if count < len(members) - SIDES else -count


@helper
def _extend_border(sieve: Sieve, width: int, start: int, stop: int, kinds: int) -> int:
    """Note the contacts of these members; return how many labels are touched, `kinds` before."""
    lengths, latest, touched, contacts = sieve.border
    contact = SIDES * start
    for place in sieve.members[start:stop]:
        for neighbor in (place - width, place - 1, place + 1, place + width):
            label = uint32(sieve.labels[uint32(neighbor)])
            if label and sieve.states[uint32(neighbor)] != GATHERED:
                if not lengths[label]:
                    touched[kinds], kinds = label, kinds + 1
                contacts[uint32(contact), 0], contacts[uint32(contact), 1] = neighbor, latest[label]
                lengths[label], latest[label], contact = lengths[label] + 1, contact, contact + 1
    return kinds


@helper
def _take_longest(border: Border, kinds: int) -> int:
    """Remove from `touched` the label with the most contacts, the lowest on a tie."""
    lengths, touched, best = border.lengths, border.touched, 0
    for place in range(1, kinds):
        lead = lengths[touched[place]] - lengths[touched[best]]
        if lead > 0 or (lead == 0 and touched[place] < touched[best]):
            best = place
    label, touched[best] = touched[best], touched[kinds - 1]
    return label


@helper
def _join(sieve: Sieve, width: int, label: int, count: int) -> int:
    """Gather the regions of `label` that the members touch; the count is as from `_grow`."""
    _, states, members, border = sieve
    done, contact = count, border.latest[label]
    length, border.lengths[label] = border.lengths[label], 0
    for _ in range(length):
        place, contact = border.contacts[contact, 0], border.contacts[contact, 1]
        if states[place] == SETTLED or count >= len(members) - SIDES:
            return -count
        if states[place] == OPEN:
            states[place], members[count], count = GATHERED, place, count + 1
    return _grow(sieve, width, label, done, count)


@kernel
def absorb_small_regions(sieve: Sieve, width: int, start: int, stop: int) -> None:
    """In reading order, give each small region the label it borders most, until it is large."""
    labels, states, members, border = sieve
    for place in range(start, stop):
        if labels[place] and states[place] == OPEN:
            states[place], members[0], label = GATHERED, place, int64(labels[place])
            count, bordered, kinds = _grow(sieve, width, label, 0, 1), 0, 0
            while count > 0:
                bordered, kinds = count, _extend_border(sieve, width, bordered, count, kinds)
                if not kinds:
                    break
                label, kinds = _take_longest(border, kinds), kinds - 1
                count = _join(sieve, width, label, count)
            for kind in range(kinds):
                border.lengths[border.touched[kind]] = 0
            for member in members[: abs(count)]:
                labels[member], states[member] = label, SETTLED
