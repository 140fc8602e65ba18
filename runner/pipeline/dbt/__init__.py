"""Running the user's dbt, and reading its settings files as it would."""
