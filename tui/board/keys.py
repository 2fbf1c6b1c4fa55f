"""The one table of keys. The footer and the help are drawn from it."""

from textual.binding import Binding

# In the footer's order: what matters most comes first, and what does not fit is left off.
KEYS = [
    Binding("a", "approve", "approve", tooltip="See what a yes at the gate will do; Enter confirms"),
    Binding("r", "reject", "reject", tooltip="Say no at the gate, with a note if you like"),
    Binding("c", "resume", "continue", tooltip="Go on after a pause, or resume a run that has no runner"),
    Binding("x", "abort", "abort", tooltip="End the worker and the run; it asks first"),
    Binding("p", "pause", "pause", tooltip="Let the tick end, and start no other"),
    Binding("s", "steer", "steer", tooltip="Add a note to the next prompt"),
    Binding("d", "page('Diff')", "diff", tooltip="Show what the tick changed"),
    Binding("left,h", "walk(-1)", "ticks", key_display="←→", tooltip="Walk through the ticks (also h and l)"),
    Binding("right,l", "walk(1)", show=False),
    Binding("escape", "follow", "latest", key_display="esc", tooltip="Follow the latest tick again"),
    Binding("tab,right_square_bracket", "turn(1)", "details", key_display="tab", tooltip="Next page (also [ and ])"),
    Binding("shift+tab,left_square_bracket", "turn(-1)", show=False),
    Binding("n", "next_loop", "next loop", tooltip="Show the next loop"),
    Binding(
        "up,k", "scroll('up')", "scroll", False, "↑↓", tooltip="Scroll the details (also j, k, Page Up, Home, End)"
    ),
    Binding("down,j", "scroll('down')", show=False),
    Binding("pageup", "scroll('page_up')", show=False),
    Binding("pagedown", "scroll('page_down')", show=False),
    Binding("home", "scroll('home')", show=False),
    Binding("end", "scroll('end')", show=False),
    Binding("y", "copy_path", "copy", False, tooltip="Copy the path of the tick's logs"),
    Binding("t", "app.next_theme", "theme", False, tooltip="Switch between dark and light"),
    Binding("q,ctrl+c", "app.quit", "close", key_display="q", tooltip="Close the board; the loop goes on"),
    Binding("question_mark", "help", "help", key_display="?", tooltip="Show this list"),
]


def shown_as(binding: Binding) -> str:
    return binding.key_display or binding.key
