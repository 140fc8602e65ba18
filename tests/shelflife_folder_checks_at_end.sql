{# Stands for the last hook in run_results.json. It judges nothing: see macros/engine/retrying.sql. #}
select 1 as outcome from (select 1 as id) as no_rows where false
