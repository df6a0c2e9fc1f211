from rig import small_run


def test_a_run_shows_itself_in_a_few_lines(sealed):
    lines = repr(sealed).splitlines()
    assert len(lines) <= 8
    assert lines[1] == f"{sealed.result.verdict}: {sealed.result.headline} {sealed.result.to_settle}"
    assert f"A to B {sealed.result.success['held_out_exact']['a_to_b'].value:.2f}" in lines[2]
    assert "track control; isolation inline" in lines[-1]


def test_a_users_text_stays_text_in_a_notebook(tmp_path):
    rows = "".join(f"<script>{a},{b}\n" for a in "abcd" for b in "wxyz")
    (tmp_path / "things.csv").write_text("<i>kind,mark\n" + rows)
    settings = {"world.objects": tmp_path / "things.csv", "learner.kind": "planted", "schedule.probes": ["seen"]}
    shown = small_run(tmp_path / "<u>", settings | {"schedule.test_episodes": 100})._repr_html_()
    for tag in ("script", "i", "u"):
        assert (f"<{tag}>" in shown, f"&lt;{tag}&gt;" in shown) == (False, True)
