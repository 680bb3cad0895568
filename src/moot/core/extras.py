"""What to tell someone who uses a feature without its extra."""


def missing_extra(feature: str, extra: str, *also: str) -> str:
    """`also` names other extras that are usually wanted with it."""
    return f"{feature} needs the `{extra}` extra. {_install(*also, extra)}"


def broken_extra(extra: str, error: ImportError) -> str:
    return f"the `{extra}` extra does not load: {error}. {_install(extra)}"


def _install(*extras: str) -> str:
    # By bare name, pip would look in the package index, where moot is not.
    return f'In moot\'s folder, run: pip install ".[{",".join(extras)}]"'
