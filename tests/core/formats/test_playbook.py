from loopboard.core.formats import playbook


def test_files_that_do_not_fit_are_only_named(tmp_path):
    files = {"a.md": "Stir.", "b.md": "long\n" * playbook.MOST_CHARACTERS, "c.md": "Taste.", "d.png": "\0"}
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    text = playbook.text(tmp_path)
    assert "Stir." in text and "Taste." in text and "long" not in text.replace(str(tmp_path), "")
    assert text.endswith("b.md, d.png")


def test_one_long_file_is_cut_and_a_link_out_of_the_folder_is_not_followed(tmp_path):
    (folder := tmp_path / "playbook").mkdir()
    (tmp_path / "private").write_text("hidden")
    (folder / "a.md").symlink_to(tmp_path / "private")
    (folder / "b.md").write_text("long\n" * playbook.MOST_CHARACTERS)
    text = playbook.text(folder)
    assert "hidden" not in text and playbook.MOST_CHARACTERS - 10 < len(text) < playbook.MOST_CHARACTERS + 500
