"""What a piece of a notebook does to the objects that its names stand for."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field


@dataclass
class Effects:
    """Of a statement or of a function's body, as names."""

    changed: set[str] = field(default_factory=set)
    filled: set[str] = field(default_factory=set)
    """After `a = [b]`, `a.append(c)` changes a and leaves b as it is."""
    returned: set[str] = field(default_factory=set)
    returns_holder: bool = True
    rebound: set[str] = field(default_factory=set)
    """With `global`."""
    parts: defaultdict[str, set[str]] = field(default_factory=lambda: defaultdict(set))
    """After `a = b.c` or `for a in [b]`, a change to a is a change to b."""

    def reach(self, names: Iterable[str]) -> set[str]:
        found = set(names)
        while more := set().union(*(self.parts.get(name, ()) for name in found)) - found:
            found |= more
        return found
