"""Check the settings against the project, the profile and the environment.

What does not fit is left out, with a slip that says why. The rest goes on working.
"""

from collections.abc import Callable
from functools import partial

from msgspec.structs import replace

from ...shared.errors import ShelflifeError, did_you_mean
from ..dbt.project import Target
from ..planning.plan import Plan
from .request import field_names
from .secret import Secret
from .settings import FILE_NAME, Channel, Settings, Trigger


def fit_to_project(settings: Settings, plan: Plan, target: Target) -> Settings:
    """This needs no secret, so CI can do it."""

    def require_watched(trigger: Trigger) -> None:
        for name in trigger.watch:
            plan.named(name, place=f"{FILE_NAME}: triggers.{trigger.name}.watch")

    settings = fit_to_profile(settings, target)
    slips = dict(settings.slips)
    is_sound = partial(_is_sound, slips)
    triggers = [t for t in settings.triggers if is_sound(f"triggers.{t.name}", require_watched, t)]
    return replace(settings, triggers=triggers, slips=slips)


def fit_to_profile(settings: Settings, target: Target) -> Settings:
    acts = settings.triggers or settings.reachable or settings.heartbeat_url
    if unknown := next((name for name in settings.targets if name not in target.all_names), None):
        hint = did_you_mean(unknown, target.all_names)
        slip = f"targets: the profile has no target `{unknown}`. {hint}"
    elif acts and not settings.targets and len(target.all_names) > 1:
        slip = (
            "the profile has several targets, so say on which to alert and trigger, like"
            f" `targets: [{target.all_names[-1]}]`."
        )
    else:
        return settings
    return replace(settings, slips={"targets": f"{FILE_NAME}: {slip}"} | settings.slips)


def fit_to_environment(
    settings: Settings, require_service: Callable[[Channel], object]
) -> Settings:
    """Find an unset variable or a bad URL now, rather than when it is needed.

    `require_service` raises if no alert can be sent to the channel's URL.
    """
    slips, beat = dict(settings.slips), settings.heartbeat_url
    is_sound = partial(_is_sound, slips)
    return replace(
        settings,
        triggers=[
            t for t in settings.triggers if is_sound(f"triggers.{t.name}", _require_action, t)
        ],
        channels=[c for c in settings.channels if is_sound(f"alerts.{c.name}", require_service, c)],
        paused=[c for c in settings.paused if _is_sound({}, c.name, require_service, c)],
        heartbeat_url=beat if beat and is_sound("heartbeat_url", _require_http, beat) else None,
        slips=slips,
    )


def _is_sound(
    slips: dict[str, str], place: str, require: Callable[..., object], part: object
) -> bool:
    try:
        require(part)
    except ShelflifeError as error:
        slips[place] = str(error)
        return False
    return True


def _require_action(trigger: Trigger) -> None:
    for argument in trigger.arguments:
        argument.reveal()
    if trigger.action == "webhook":
        _require_http(trigger.arguments[0])
        _require_request(trigger)


def _require_request(trigger: Trigger) -> None:
    blanks = dict.fromkeys(field_names(trigger.when), "")
    trigger.request.body_for(blanks)
    for name, value in trigger.request.headers_for(blanks).items():
        if "\n" in value or "\r" in value:
            place = f"{FILE_NAME}: triggers.{trigger.name}.headers.{name}"
            raise ShelflifeError(f"{place}: a header cannot hold a line break.")


def _require_http(url: Secret) -> None:
    if not url.reveal().lower().startswith(("http://", "https://")):
        raise ShelflifeError(f"{url.place}: it must be a URL that starts with https:// or http://.")
