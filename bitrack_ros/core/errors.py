"""The errors that bitrack raises on purpose. Each message names its cause in one line."""


class BitrackError(Exception):
    """Something that the user can put right."""


class InputError(BitrackError, ValueError):
    """A box, frame, message or file that cannot be used."""


class SettingsError(BitrackError, ValueError):
    """A setting with an unknown name, or a value that is not allowed."""
