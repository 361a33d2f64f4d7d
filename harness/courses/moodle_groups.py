"""Joins the copies of a group's files that older versions of Moodle give for each member.

They are named GROUP-STUDENT, and either part may hold hyphens of its own. So a group is whoever has
both the same start of a name and the same files.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator

from harness.courses.origins import Origin

# A full name, or what stands for it under anonymous marking. Not the "2" of "Lab-2".
_STUDENT = re.compile(r"\D.* .+|Participant|.*[^\0-\u2fff].*")


def join_groups(
    origins: list[Origin], content: Callable[[Origin], Hashable]
) -> dict[Origin, Origin]:
    """Each group or student, with the hand-in that stands for it."""
    apart = {origin: origin for origin in origins}
    if not all(origin.system == "moodle" and "-" in origin.name for origin in origins):
        return apart
    joined = dict(_groups(origins, {origin: content(origin) for origin in origins}, 1))
    return joined if len(joined) < len(apart) else apart


def _groups(
    origins: list[Origin], contents: dict[Origin, Hashable], parts: int
) -> Iterator[tuple[Origin, Origin]]:
    for name, alike in _by_start(origins, parts).items():
        students = [origin.name[len(name) + 1 :] for origin in alike]
        is_group = len({contents[origin] for origin in alike}) == 1 and all(
            map(_STUDENT.fullmatch, students)
        )
        name_goes_on = all("-" in student for student in students) and (
            len(alike) == 1 or min(map(len, _by_start(alike, parts + 1).values())) > 1
        )
        if is_group and not name_goes_on:
            yield Origin(system="moodle", name=name, members=tuple(students)), alike[0]
        else:
            yield from ((origin, origin) for origin in alike if origin.name.count("-") <= parts)
            yield from _groups([o for o in alike if o.name.count("-") > parts], contents, parts + 1)


def _by_start(origins: list[Origin], parts: int) -> dict[str, list[Origin]]:
    found = defaultdict(list)
    for origin in origins:
        found["-".join(origin.name.split("-")[:parts])].append(origin)
    return found
