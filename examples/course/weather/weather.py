"""Weather records, with numpy and pandas."""

import numpy as np
import pandas as pd


def anomalies(values: np.ndarray) -> np.ndarray:
    """Return how far each value lies above their mean, which leaves out the missing ones.

    >>> anomalies(np.array([1.0, 2.0, np.nan, 6.0]))
    array([-2., -1., nan,  3.])
    """
    return values - np.nanmean(values)


def warm_days(days: pd.DataFrame, limit: float) -> pd.DataFrame:
    """Return the rows whose temperature is above the limit, with the labels that they have.

    >>> days = pd.DataFrame({"city": ["Oslo", "Rome", "Oslo"], "temperature": [4.5, 19.0, 12.5]})
    >>> len(warm_days(days, 12.5))
    1
    """
    return days[days["temperature"] > limit]


def rain_by_city(path: str) -> pd.Series:
    """Return each city's mean rain, in the order of their names, from a file like "days.csv"."""
    return pd.read_csv(path).groupby("city")["rain"].mean()
