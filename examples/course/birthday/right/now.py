import datetime as dt
from time import sleep

NOW = dt.datetime.now()


def age(born):
    return (int(NOW.strftime("%Y%m%d")) - int(born.strftime("%Y%m%d"))) // 10000


def countdown(seconds):
    while seconds > 0:
        print(seconds)
        sleep(1)
        seconds -= 1
    print("Go!")
