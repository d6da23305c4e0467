PERIODS = {"second": 1, "minute": 60, "hour": 360, "day": 86400}


def parse_policy(text):
    count, period = text.split("/")
    return int(count), int(count) / PERIODS[period]
