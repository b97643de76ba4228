"""Checks that a webhook came from Larkspur."""

import hashlib
import hmac
import time

MAX_AGE_SECONDS = 300


class InvalidSignature(Exception):
    """The request is forged, altered or too old."""


def parse_signature_header(header):
    """Split "t=...,v1=...,v1=..." into the timestamp and the signatures."""
    fields = [field.split("=", 1) for field in header.split(",")]
    return int(dict(fields)["t"]), [value for name, value in fields if name == "v1"]


def verify_signature(secret, header, body):
    timestamp, signatures = parse_signature_header(header)
    if abs(time.time() - timestamp) > MAX_AGE_SECONDS:
        raise InvalidSignature("the timestamp is too old")
    expected = hmac.new(secret, b"%d.%b" % (timestamp, body), hashlib.sha256).hexdigest()
    if not any(hmac.compare_digest(expected, signature) for signature in signatures):
        raise InvalidSignature("no signature matches")
