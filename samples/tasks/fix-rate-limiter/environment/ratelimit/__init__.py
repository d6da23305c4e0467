"""Per-key rate limits for the public API."""

from .limiter import Limiter

__all__ = ["Limiter"]
