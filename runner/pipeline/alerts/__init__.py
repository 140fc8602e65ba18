"""Alerts: one message when trouble begins, with its root cause, and one when it is over.

`outbox.py` takes each channel through these steps, and stores the result. To change:

1. tracking.py  which checks a channel must hear of. It turns verdicts into notices, which move by
                the table of states in `notices.py`, and asks `silences.py` which are muted
2. digest.py    when a channel hears: it picks the notices that are news, reminders or over
3. claims.py    how overlapping runners agree that only one of them sends
4. wording.py   the text of the `message.py` that is made from the digest
5. delivery.py  time limits and retries. What is particular to a service is in `apprise_client.py`

Then `digest.mark_delivered` notes what was told. Steps 1, 2 and 4 are pure functions.
Alerts about the runner itself have no notices: see `alarms.py` and `monitoring/outage.py`.
"""
