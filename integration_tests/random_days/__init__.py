"""What test_random_days.py is made of.

graphs.py    random graphs of sources and models
files.py     those graphs as a dbt project
days.py      what happens each hour: loads, stalls, failing builds and the team's own job
hourly.py    what an hourly `dbt build` would have kept, worked out in Python
oracle.py    the rules that the tables and the verdicts are held to
life.py      dbt and the runner, living through the days
"""
