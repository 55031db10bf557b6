"""What the options that several commands share come to: settings, and where boxes are."""

from argparse import Namespace
from pathlib import Path

from bitrack_ros.cli.console import warn
from bitrack_ros.core.errors import InputError, SettingsError
from bitrack_ros.core.settings import describe, unknown_name_message, with_values
from bitrack_ros.live.settings import NodeSettings
from bitrack_ros.media.parameters import read_parameters
from bitrack_ros.media.sources import BoxSource

_ROS_PARAMETERS = ("use_sim_time", "qos_overrides", "start_type_description_service")


def settings_from(arguments: Namespace) -> NodeSettings:
    """The defaults, changed by `--config`, then by `--set` and `--seed`."""
    settings = _read_settings(arguments.config) if arguments.config else NodeSettings()
    seed = {} if arguments.seed is None else {"seed": arguments.seed}
    return with_values(settings, dict(arguments.set or ()) | seed)


def box_source(text: str | None, target_id: str | None) -> BoxSource:
    """`FILE`, `TOPIC`, `BAG` or `BAG:TOPIC`."""
    if not text:
        return BoxSource(target_id=target_id)
    if Path(text).exists():
        return BoxSource(Path(text).absolute(), None, target_id)
    bag, colon, topic = text.rpartition(":")
    if (colon and not Path(bag).exists()) or "." in topic:  # No topic's name has a dot.
        raise InputError(f"{bag or text}: no such file or folder")
    return BoxSource(Path(bag).absolute() if colon else None, topic, target_id)


def _read_settings(path: Path) -> NodeSettings:
    """As in the node, an unknown name is only a warning: the file may serve a whole robot."""
    defaults, values = NodeSettings(), {}
    known = describe(defaults)
    for name, value in read_parameters(path).items():
        if name in known:
            values[name] = ",".join(map(str, value)) if _is_flat_list(value) else value
        elif not name.startswith(_ROS_PARAMETERS):
            warn(f"{path}: {unknown_name_message(defaults, name)}")
    try:
        return with_values(defaults, values)
    except SettingsError as error:
        raise SettingsError(f"{path}: {error}") from None


def _is_flat_list(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(one, str | int | float) for one in value)
