"""shelflife.yml: each mistake gets its place and a remedy, and any way of saving it reads alike."""

from datetime import timedelta

import pytest
from click.testing import CliRunner

from shelflife.main import cli
from shelflife.pipeline.alerts.apprise_client import service_of
from shelflife.pipeline.config.reading import read_settings
from shelflife.pipeline.config.settings import Settings
from shelflife.pipeline.config.validation import validate_for_environment, validate_for_profile
from shelflife.pipeline.dbt.project import Target
from shelflife.shared import redaction

SECRET = "s3cr3t"
CLEAN = """targets: [prod]
alerts:
  équipe:
    url: "{{ env_var('TEAM_URL', 'json://localhost/') }}"
    tags: [finance, core]
    min_status: warn
    repeat_every: 90 minutes
triggers:
  reload:
    when: stale
    watch: [orders]
    dbt: build --select orders
"""
TRIGGER = "triggers: {t: {when: stale, watch: a, %s}}"


def read(folder, content, name="shelflife.yml"):
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    target = Target("prod", ("dev", "prod"), "duckdb", 1, None, "shop", ".")
    return validate_for_environment(validate_for_profile(read_settings(folder), target), service_of)


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN,
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        "---\n" + CLEAN.replace("\n", "  # a note\n\n"),
        CLEAN.replace("min_status: warn", "Min_Status: WARN").replace("90 minutes", "1.5H"),
        CLEAN.replace("[finance, core]", "finance, core").replace("[prod]", "prod"),
        CLEAN.replace("90 minutes", "{count: 90, period: minute}").replace("build", "dbt build"),
    ],
)
@pytest.mark.parametrize("name", ["shelflife.yml", "Shelflife.YAML"])
def test_however_it_is_saved_it_reads_alike(tmp_path, saved, name):
    settings = read(tmp_path, saved, name)
    (channel,), (trigger,) = settings.channels, settings.triggers
    assert (settings.targets, channel.name, settings.mistakes) == (("prod",), "équipe", {})
    assert (channel.url.reveal(), channel.tags) == ("json://localhost/", ("finance", "core"))
    assert (channel.min_status, channel.repeat_every) == ("warn", timedelta(minutes=90))
    assert [word.reveal() for word in trigger.arguments] == ["build", "--select", "orders"]


@pytest.mark.parametrize("content", ["", "# nothing yet\n", "alerts:\ntriggers: ~\n"])
def test_an_empty_file_asks_for_nothing(tmp_path, content):
    assert read(tmp_path, content) == Settings()


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        ("alert: {}", "unknown key `alert`. Did you mean `alerts`?"),
        ("- alerts", "must be a mapping"),
        ("alerts: [a]", "alerts: it must be a mapping, with a name of your own"),
        (f"alerts: {{a: 'json://{SECRET}'}}", "alerts.a must be a mapping"),
        ("alerts: {a: {tags: x}}", "alerts.a: `url` is missing"),
        ("alerts: {a: {url: [x]}}", "alerts.a.url: it must be text"),
        ("alerts: {a: {url: x, min_status: warning}}", "Choose from error, fail, warn."),
        ("alerts: {a: {url: x, min_status: WRAN}}", "Did you mean `warn`?"),
        ("alerts: {a: {url: x, headers: y}}", "`headers`. Choose from min_status, owners, repeat_"),
        ("alerts: {a: {url: x, repeat_every: 4}}", "repeat_every: `4` is not a duration"),
        ("alerts: {a: {url: x}, A: {url: x}}", "line 1: the key `A` is there twice"),
        ("alerts: {a: {url: x}}", "several targets, so say on which"),
        ("targets: [prd]", "no target `prd`. Did you mean `prod`?"),
        (f"targets: prod\nalerts: {{a: {{url: 'slak://{SECRET}'}}}}", "Apprise cannot use"),
        (f"targets: prod\nalerts: {{a: {{url: 'slack://{SECRET}%'}}}}", "Apprise cannot use"),
        (f"targets: prod\nheartbeat_url: {SECRET}", "starts with https://"),
        ("targets: prod\nheartbeat_url: \"{{ env_var('UNSET_') }}\"", "UNSET_ is not set"),
        ("heartbeat_url: {{ env_var('URL') }}", "Put quotes around"),
        ("heartbeat_url: '{{ env_var(URL) }}'", "write a variable like"),
        (f"alerts:\n\turl: {SECRET}", "shelflife.yml, line 2"),
        (CLEAN.encode("cp1252"), "Save it as UTF-8"),
        (f"alerts: {{a: {{url json://{SECRET}: x}}}}", "unknown key `url *****`"),
        (f"alerts:\n  json://{SECRET}:", "alerts.*****: `url` is missing"),
        (f"alerts: {{a: {{url: *{SECRET} }}}}", "found undefined alias."),
        ("[" * 50, "nests deeper than the limit"),
        pytest.param("#" * 2**21, "over the limit of 1 MB", id="large"),
        (TRIGGER % "require: any", "exactly one of dbt, command and webhook"),
        (TRIGGER % "command: python load.py", "no shell runs it"),
        ("triggers: {t: {when: stale, dbt: run}}", "`watch` is missing or empty"),
        ("triggers: {t: {when: due, dbt: run}}", "write `dbt: build`"),
        ("triggers: {t: {when: due, dbt: build -s a}}", "selects the models itself. Remove -s"),
        ("triggers: {t: {when: due, dbt: build --full-refresh}}", "Remove --full-refresh"),
        ("triggers: {t: {when: due, dbt: build, require: all}}", "`require` has no meaning"),
    ],
)
def test_a_mistake_is_refused_with_its_remedy_and_no_secret(tmp_path, content, complaint):
    mistakes = "\n".join(read(tmp_path, content).mistakes.values())
    assert (complaint in mistakes, SECRET in mistakes) == (True, False), mistakes


@pytest.mark.parametrize(
    ("sound", "mistake", "channels", "paused", "triggers"),
    [
        ("when: stale", "when: stail", 1, 0, 0),
        ("warn", "warning", 0, 1, 1),
        ("alerts:", "alert:", 0, 1, 1),
    ],
)
def test_a_mistake_costs_only_its_part(tmp_path, sound, mistake, channels, paused, triggers):
    settings = read(tmp_path, CLEAN.replace(sound, mistake))
    parts = settings.mistakes, settings.channels, settings.paused, settings.triggers
    assert (list(map(len, parts)), settings.targets) == ([1, channels, paused, triggers], ("prod",))


@pytest.mark.parametrize(
    ("sound", "broken", "line"),
    [
        ("[orders]", "[orders", 12),
        ("    dbt:", "\tdbt:", 12),
        ("tags:", "tags", 6),
        ('}}"', "}}", 13),
    ],
)
def test_a_file_that_is_not_yaml_is_not_used_and_its_variables_stay_masked(
    tmp_path, monkeypatch, sound, broken, line
):
    monkeypatch.setattr(redaction, "_remembered", set())
    monkeypatch.setenv("TEAM_URL", f"json://localhost/{SECRET}")
    settings = read(tmp_path, CLEAN.replace(sound, broken))
    mistake = settings.mistakes["shelflife.yml"]
    assert settings == Settings(mistakes={"shelflife.yml": mistake})
    assert mistake.partition(":")[0] == f"shelflife.yml, line {line}"
    assert redaction.redact(f"at json://localhost/{SECRET}") == "at *****"


def test_two_spellings_side_by_side_are_refused(tmp_path):
    (tmp_path / "shelflife.yaml").touch()
    assert read(tmp_path, "").mistakes == {
        "shelflife.yml": "There is both shelflife.yml and shelflife.yaml. Keep one."
    }


def test_a_dbt_command_pasted_from_a_page_is_split_into_its_words(tmp_path):
    text = "triggers: {t: {when: stale, watch: a, dbt: dbt\xa0build\xa0-s a}}"
    (tmp_path / "shelflife.yml").write_text(text, encoding="utf-8")
    (trigger,) = read_settings(tmp_path).triggers
    assert [word.reveal() for word in trigger.arguments] == ["build", "-s", "a"]


@pytest.mark.parametrize(
    ("own", "planned", "minutes"), [("", 5, 60), ("", 93, 279), ("timeout: 2h", 93, 120)]
)
def test_a_long_rebuild_gets_more_time_unless_a_timeout_is_set(tmp_path, own, planned, minutes):
    (tmp_path / "shelflife.yml").write_text(f"triggers: {{t: {{when: due, dbt: build, {own}}}}}")
    (trigger,) = read_settings(tmp_path).triggers
    assert trigger.allowing_for(planned * 60).timeout == timedelta(minutes=minutes)


def test_test_alert_names_broken_yaml_and_no_missing_channel(tmp_path):
    (tmp_path / "dbt_project.yml").write_text("name: shop")
    (tmp_path / "shelflife.yml").write_text("alerts:\n  team: [")
    run = CliRunner().invoke(cli, ["test-alert", "--project-dir", str(tmp_path)])
    assert (run.exit_code, run.output.count("Error:"), "no channel" in run.output) == (
        3,
        1,
        False,
    )
