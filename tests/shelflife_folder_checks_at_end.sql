{# Stands for the last hook in run_results.json. It judges nothing: see macros/surfaces/retrying.sql. #}
select 1 as outcome where false
