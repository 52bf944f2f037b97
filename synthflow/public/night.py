"""A night's place in the horizon that one charge covers."""

from datetime import date, datetime, timedelta

from synthflow.public.guarantee import Record


class Night(Record):
    first: date
    """The horizon's first night."""
    horizon: int
    """How many nights it has."""
    due: date
    closed: datetime
    """When this night's rows were added."""

    @property
    def number(self) -> int:
        """By the calendar, from 1. Missed nights count."""
        return (self.due - self.first).days + 1

    @property
    def last(self) -> date:
        return self.first + timedelta(days=self.horizon - 1)
