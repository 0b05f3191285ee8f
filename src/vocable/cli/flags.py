"""The flags that stand for the library's arguments, for its messages."""

import click

# The options that stand for an argument of another name. Of several, the value's choice decides.
_ARGUMENTS = {"input_format": "format", "output_format": "format", "model_format": "format", "ctc_blank": "blank"}


def list_flags(command: click.Command) -> dict[str, str]:
    """Return the table that `vocable._util.options` takes.

    >>> list_flags(click.Command("c", params=[click.Option(["--fst/--no-fst"]), click.Option(["--field"])]))
    {'fst': '--fst', 'fst=True': '--fst', 'fst=False': '--no-fst', 'field': '--field'}
    """
    flags: dict[str, str] = {}
    found = [option for option in command.params if isinstance(option, click.Option)]
    for option in sorted(found, key=lambda it: it.name != "model_format"):
        name, flag = _ARGUMENTS.get(option.name or "", option.name or ""), option.opts[-1]
        flags.setdefault(name, flag)
        if option.is_flag:
            flags |= {f"{name}=True": flag, f"{name}=False": (option.secondary_opts or option.opts)[-1]}
        for choice in option.type.choices if isinstance(option.type, click.Choice) else ():
            flags[f"{name}={choice}"] = f"{flag} {choice}"
    return flags
