"""Starting a job when data lands, goes stale, or is due for a rebuild. See docs/triggers.md.

A run happens at least once, under a key that stays the same until it succeeds. No two runners
start it at once. What a trigger has run for is stored in its cursor, whose life is in cursor.py.

    stage        does                                                 change it for
    1 review     asks, inside a tick, which triggers fire. Pure are:  the lines of one that waits
      deciding   `when: refreshed` and `when: stale`                  when those fire
      rebuilds   `when: due`, by the policy in rebuilding/            when a rebuild is over
    2 firing     asks again under the lock, after the tick            the log of an attempt
    3 claims     takes a lease on the run, which `renewing` keeps     taking over a dead run
    4 actions    runs the command, the `dbt_action` or the `webhook`  a new kind of action
    5 claims     stores the result, and moves the cursor

by_hand.py is `shelflife rebuild`, which decides for itself and then takes stages 3 to 5.
"""
