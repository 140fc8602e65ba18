"""What a tick does. Start at `Ticker._run_stages` in tick.py, which has the order.

config      reads shelflife.yml
dbt         runs the user's dbt, and reads its settings files
planning    has dbt compile the checks and their SQL into a plan
warehouse   runs the plan, which gives verdicts
output      prints them
history     records them. `tick_recorder.py` claims what is due in the same transaction
alerts      tells people
triggers    starts jobs
rebuilding  decides which models a trigger should build, and when
monitoring  reports on the runner itself

`sensor.py` joins planning and the warehouse, for every command that needs verdicts.
"""
