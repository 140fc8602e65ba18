"""Which models the checks need rebuilt, and when. Only `reading` touches the warehouse."""
