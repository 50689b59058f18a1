"""Calculator

Exact arithmetic, dates and times.
"""

from toolkits.builtin.calculator.arithmetic import calculate
from toolkits.builtin.calculator.dates import add_to_date, convert_time, current_time, days_between

__all__ = ["calculate", "current_time", "add_to_date", "days_between", "convert_time"]  # noqa: RUF022
