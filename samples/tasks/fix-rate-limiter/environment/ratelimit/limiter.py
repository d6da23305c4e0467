from .bucket import TokenBucket
from .policy import parse_policy


class Limiter:
    buckets = {}

    def __init__(self, policy, clock):
        self.capacity, self.rate = parse_policy(policy)
        self.clock = clock

    def check(self, key, cost=1):
        if cost > self.capacity:
            raise ValueError(cost)
        now = self.clock()
        bucket = self.buckets.setdefault(key, TokenBucket(self.capacity, self.rate, now))
        bucket.refill(now)
        if bucket.take(cost):
            return True, 0
        return False, bucket.seconds_until(cost)
