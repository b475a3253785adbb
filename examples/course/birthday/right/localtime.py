from time import *


def age(born):
    year, month, day = localtime()[:3]
    if month < born.month or (month == born.month and day < born.day):
        year -= 1
    return year - born.year


def countdown(seconds):
    end = time() + seconds
    while time() < end:
        print(round(end - time()))
        sleep(1)
    print("Go!")
