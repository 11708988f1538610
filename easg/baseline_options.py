"""Converts the options of baseline methods to and from command-line parameters."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import click

lazy from baselines.method import Method, Option
lazy from baselines.runner import validate_option_value


def build_click_option(option: Option) -> click.Option:
    """Return the flag of `option`."""
    if option.value_type is bool:
        return click.Option(
            [f"{option.flag}/--no-{option.flag[2:]}"], default=option.default, help=option.help
        )
    parameter_type = (
        click.Choice(option.choices)
        if option.choices
        else click.Path(path_type=Path)
        if option.value_type is Path
        else option.value_type
    )
    return click.Option(
        [option.flag], type=parameter_type, default=option.default, show_default=True, help=option.help
    )


def resolve_method_options(
    methods: Sequence[Method], shared_values: Mapping[str, Any], assignments: Sequence[str]
) -> dict[str, dict[str, Any]]:
    """Return the options of each of `methods`, by its name. Raises BadParameter or MethodError.

    Each of `shared_values` applies to the methods that have an option of that name, as does an element of
    `assignments` of the form OPTION=VALUE. METHOD.OPTION=VALUE applies to one method. The last one wins.
    """
    values = {
        method.name: {
            option.name: validate_option_value(option, shared_values[option.name])
            for option in method.all_options
            if shared_values.get(option.name) is not None
        }
        for method in methods
    }
    for assignment in assignments:
        key, separator, text = assignment.partition("=")
        method_name, _, option_name = key.rpartition(".")
        matches = [
            (method, option)
            for method in methods
            for option in method.all_options
            if method_name in ("", method.name) and option.name == option_name.replace("-", "_")
        ]
        if not separator or not matches:
            cause = f"No selected method has the option {key!r}" if separator else f"{key!r} has no value"
            raise click.BadParameter(f"{cause}. Expected [METHOD.]OPTION=VALUE.", param_hint="--set")
        for method, option in matches:
            parameter = build_click_option(option)
            value = parameter.type.convert(text, parameter, None)
            values[method.name][option.name] = validate_option_value(option, value)
    return values
