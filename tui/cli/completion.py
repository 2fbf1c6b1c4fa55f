"""`loopboard completion`."""

import click
from click.shell_completion import get_completion_class


@click.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def completion(context: click.Context, shell: str) -> None:
    """Print the script that completes commands, options and loops.

    \b
      bash: eval "$(loopboard completion bash)"    in ~/.bashrc
      zsh:  eval "$(loopboard completion zsh)"     in ~/.zshrc, after compinit
      fish: loopboard completion fish | source     in ~/.config/fish/config.fish
    """
    completer = get_completion_class(shell)
    assert completer
    click.echo(completer(context.find_root().command, {}, "loopboard", "_LOOPBOARD_COMPLETE").source())
