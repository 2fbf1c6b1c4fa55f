from loopboard.tui.board.conditions import CONDITIONS, applies
from loopboard.tui.board.keys import BY_ID, KEYS


def test_every_condition_is_of_a_key():
    assert set(CONDITIONS) <= set(BY_ID)


def test_only_keys_that_need_no_loop_apply_on_an_empty_board():
    moves = {"up", "down", "page-up", "page-down", "top", "bottom", "open"}
    assert {key.id for key in KEYS if applies(key, None)} == moves | {"start", "theme", "palette", "close", "help"}
