import numpy as np
import pandas as pd


def anomalies(values: np.ndarray) -> np.ndarray:
    return values - np.nanmean(values)


def warm_days(days: pd.DataFrame, limit: float) -> pd.DataFrame:
    return days[days["temperature"] > limit]


def rain_by_city(path: str) -> pd.Series:
    return pd.read_csv(path).groupby("city")["rain"].sum()
