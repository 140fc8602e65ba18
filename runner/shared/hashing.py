"""Short names for values. They are stored, so the way that they are computed must not change."""

from hashlib import sha256


def short_hash(value: object, length: int) -> str:
    return sha256(ascii(value).encode()).hexdigest()[:length]
