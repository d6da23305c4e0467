import math


class TokenBucket:
    def __init__(self, capacity, rate, now):
        self.capacity = capacity
        self.rate = rate
        self.tokens = capacity
        self.updated = now

    def refill(self, now):
        earned = int((now - self.updated) * self.rate)
        self.tokens += earned
        self.updated = now

    def take(self, cost):
        self.tokens -= cost
        return self.tokens > 0

    def seconds_until(self, cost):
        return math.floor((cost - self.tokens) / self.rate)
