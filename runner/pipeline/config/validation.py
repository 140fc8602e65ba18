"""Check the settings against the project, the profile and the environment.

A part that is not valid is left out, and its mistake is noted. The rest goes on working.
"""

from collections.abc import Callable
from contextlib import suppress

from msgspec.structs import replace

from ...shared.errors import ShelflifeError, did_you_mean
from ..dbt.project import Target
from ..planning.plan import Plan
from .request import field_names
from .secret import Secret
from .settings import FILE_NAME, Channel, Settings, Trigger, noting_mistake


def validate_for_project(settings: Settings, plan: Plan, target: Target) -> Settings:
    """This needs no secret, so CI can do it."""
    settings = validate_for_profile(settings, target)
    mistakes, triggers = dict(settings.mistakes), []
    for trigger in settings.triggers:
        with noting_mistake(mistakes, f"triggers.{trigger.name}"):
            for name in trigger.watch:
                plan.named(name, place=f"{FILE_NAME}: triggers.{trigger.name}.watch")
            triggers.append(trigger)
    return replace(settings, triggers=triggers, mistakes=mistakes)


def validate_for_profile(settings: Settings, target: Target) -> Settings:
    acts = settings.triggers or settings.reachable or settings.heartbeat_url
    if unknown := next((name for name in settings.targets if name not in target.all_names), None):
        hint = did_you_mean(unknown, target.all_names)
        mistake = f"targets: the profile has no target `{unknown}`. {hint}"
    elif acts and not settings.targets and len(target.all_names) > 1:
        mistake = (
            "the profile has several targets, so say on which to alert and trigger, like"
            f" `targets: [{target.all_names[-1]}]`."
        )
    else:
        return settings
    return replace(settings, mistakes={"targets": f"{FILE_NAME}: {mistake}"} | settings.mistakes)


def validate_for_environment(
    settings: Settings, require_service: Callable[[Channel], object]
) -> Settings:
    """Find an unset variable or a bad URL now, rather than when it is needed.

    `require_service` raises if no alert can be sent to the channel's URL.
    """
    mistakes = dict(settings.mistakes)
    triggers, channels, paused, heartbeat_url = [], [], [], None
    for trigger in settings.triggers:
        with noting_mistake(mistakes, f"triggers.{trigger.name}"):
            _require_action(trigger)
            triggers.append(trigger)
    for channel in settings.channels:
        with noting_mistake(mistakes, f"alerts.{channel.name}"):
            require_service(channel)
            channels.append(channel)
    for channel in settings.paused:
        with suppress(ShelflifeError):  # its first mistake is noted, and one is shown at a time
            require_service(channel)
            paused.append(channel)
    if settings.heartbeat_url:
        with noting_mistake(mistakes, "heartbeat_url"):
            _require_http(settings.heartbeat_url)
            heartbeat_url = settings.heartbeat_url
    return Settings(settings.targets, triggers, channels, heartbeat_url, mistakes, paused)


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
