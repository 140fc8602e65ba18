"""What stands in for dbt: its executable, and its settings files as it would read them."""
