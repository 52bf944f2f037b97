"""When a job is due.

Due times are readings of the wall clock, with no offset. An hour that the clock shows twice is
thus due once, and an hour that it skips is due as soon as the clock has passed it.
"""

import itertools
from dataclasses import dataclass
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

from cronsim import CronSim, CronSimError


@dataclass(frozen=True)
class Calendar:
    cron: str
    timezone: str

    def last_due(self, instant: datetime) -> datetime:
        """The latest due time that had come by this instant."""
        just_after = self._wall_clock(instant) + timedelta(seconds=1)
        return next(CronSim(self.cron, just_after, reverse=True))

    def coming(self, instant: datetime, count: int) -> list[datetime]:
        """The next due times after this instant."""
        return list(itertools.islice(CronSim(self.cron, self._wall_clock(instant)), count))

    def _wall_clock(self, instant: datetime) -> datetime:
        """The latest reading so far: while an hour repeats, it stays at that hour's end."""
        zone, seconds = ZoneInfo(self.timezone), int(instant.timestamp())
        while (local := datetime.fromtimestamp(seconds, zone)).fold:
            seconds -= 60
        return local.replace(tzinfo=None)


def checked_cron(text: str) -> str:
    fields = text.split()
    try:
        is_valid = len(fields) == 5 and any(CronSim(text, datetime(2000, 1, 1)))
    except CronSimError:
        is_valid = False
    if not is_valid:
        raise ValueError(
            'should be five cron fields in quotes, such as "0 2 * * *" for 02:00 every night.'
        )
    return " ".join(fields)


def checked_timezone(name: str) -> str:
    try:
        return ZoneInfo(name).key
    except (KeyError, ValueError, OSError):
        raise ValueError("should be a time zone's name, such as Europe/Stockholm.") from None
