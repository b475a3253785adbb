import csv

import numpy
import pandas


def anomalies(values):
    known = values[~numpy.isnan(values)]
    return numpy.array([value - known.sum() / len(known) for value in values])


def warm_days(days, limit):
    return days.query("temperature > @limit")


def rain_by_city(path):
    rain = {}
    with open(path) as file:
        for row in csv.DictReader(file):
            rain.setdefault(row["city"], []).append(float(row["rain"]))
    return pandas.Series({city: sum(own) / len(own) for city, own in rain.items()}).sort_index()
