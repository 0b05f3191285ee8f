"""The library's messages name Python arguments, as in `skip_bad=True`. This puts the command's flags there."""

import re

import click

# The options that stand for an argument of another name, and the first whose choices hold the value wins.
_ALIASES = {"format": ("input_format", "output_format", "model_format"), "blank": ("ctc_blank",)}
# The user's own text is in quotes, and is matched only so that it is passed over.
_ARGUMENT = re.compile(
    r"""(?<!\w)'(?:\\.|[^'\\\n])*'|(?<![\w=])"(?:\\.|[^"\\\n])*"|"""
    r"""(?<=[ (])(?P<name>[a-z_]+)=(?P<value>True|False|[0-9]+|"[\w.-]+")?(?=[.,;:)]*(?:\s|$))"""
)


def with_flags(message: str, command: click.Command) -> str:
    """Return `message` with each `name=` or `name=value` that `command` has an option for spelled as that option.

    >>> command = click.Command("c", params=[click.Option(["--skip-bad"], is_flag=True), click.Option(["--field"])])
    >>> print(with_flags('found "a field=2 b". Pass field=2, or skip_bad=True.', command))
    found "a field=2 b". Pass --field 2, or --skip-bad.
    """
    options = {option.name: option for option in command.params if isinstance(option, click.Option)}

    def spelled(match: re.Match[str]) -> str:
        value = (match["value"] or "").strip('"')
        found = [options[name] for name in _ALIASES.get(match["name"], (match["name"],)) if name in options]
        for option in found:
            if option.is_flag:
                return (option.secondary_opts if value == "False" and option.secondary_opts else option.opts)[-1]
            if option is found[-1] or (isinstance(option.type, click.Choice) and value in option.type.choices):
                return f"{option.opts[-1]} {value}".rstrip()
        return match[0]

    return _ARGUMENT.sub(spelled, message)
