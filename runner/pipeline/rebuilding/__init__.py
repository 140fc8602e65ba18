"""Which models to rebuild, and when. docs/rebuilding.md is the same policy for users.

The rules, of which an earlier one wins:

1. Double no row. A model that may only append, is not yet due by its `rebuild_every`, may be
   another project's, or has no known first batch is *blocked*: no check can have it built.
2. Lose no row. A snapshot, or a model that loads only recent rows, is built at an *interval*, with
   or without a check. All that a model which keeps its rows reads is brought up to date first.
3. Start no loop. A check is *postponed* if its build fails, cannot be quick enough, or did not
   help last time, or if another dbt run is building one of its models.
4. Keep each check from failing, and from warning. A table is *due* when data in it will be late
   for a check and newer data is there. So is each model from that table to the check.
5. Build as little, and as late, as that allows. What is due at about the same time shares a run.

The verdict's SQL says when data is late. This finds the tables that each deadline falls on, and
whether a source has been sending data lately enough for a build to help.

The stages, of which only the first touches the warehouse. deciding.py calls 2 to 7:

    stage           gives                                   change it for
    1 reading       `Facts`, with each check's `Goal`s      a new input (and facts.py, goals.py)
    2 outdated      the inputs that have newer data         what counts as newer data
    3 intervals     a `Goal` for each model of rule 2       how often a kind of model is built
    4 due_times     a `Due` for each model, but `blocked`   which tables a deadline falls on
    5 selection     those models, and what goes with them   what else a run must build
    6 timing        the first `Run`, and when it starts     margins, and what shares a run
    7 postponing    the goals to leave out; back to 4       a new reason to wait
    8 invocations   the dbt commands of a run               how a run is split into commands

triggers/rebuilds.py and triggers/by_hand.py start the run, and triggers/actions.py gives dbt its
flags and variables. A model's kind is read from its code in macros/lineage/loading.sql.
"""
