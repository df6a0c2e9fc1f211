from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

from nursery_lab.selfcheck.hygiene import writing
from nursery_lab.selfcheck.hygiene.audit import audit
from nursery_lab.selfcheck.hygiene.results import Bound
from nursery_lab.studies.executors.checks import check_rows

SMALL = {"world.candidates": 2, "world.held_out": 0, "schedule.batch": 16}


def album(folder, caption=""):
    """Blots on a mottled ground, in three classes. One picture in all has the caption."""
    rng = np.random.default_rng(0)
    for number in range(12):
        image = Image.fromarray(rng.integers(90, 170, (6, 6, 3), np.uint8)).resize((48, 48), Image.Resampling.BICUBIC)
        pen = ImageDraw.Draw(image)
        pen.ellipse((8 + number, 6, 26 + number, 24), fill=("red", "green", "blue")[number % 3])
        if number == 7:
            pen.text((4, 30), caption, fill="white", font=ImageFont.load_default(12))
        (folder / f"class{number % 3}").mkdir(exist_ok=True)
        image.save(folder / f"class{number % 3}" / f"{number}.png")
    return SMALL | {"world.objects": str(folder)}


@pytest.mark.slow
@pytest.mark.parametrize(("caption", "leaks"), [("otter", ["a picture shows 'otter'"]), ("", [])])
def test_a_word_in_one_of_a_users_pictures_is_found(tmp_path, caption, leaks):
    found = audit(settings=album(tmp_path, caption), episodes=1)
    assert [leak.detail for leak in found.leaks] == leaks
    assert found.pictures.shown == 12
    assert leaks or found.pictures.read == 12


@pytest.mark.slow
def test_pictures_that_were_not_read_are_not_called_clean(tmp_path, monkeypatch):
    monkeypatch.setattr(writing, "can_read", lambda: False)
    monkeypatch.setattr("nursery_lab.selfcheck.hygiene.audit._bounds", lambda *_: ())
    assert audit(settings=album(tmp_path, "otter")).status == "inconclusive"


@pytest.mark.slow
@pytest.mark.parametrize(("status", "passes"), [("clean", True), ("leak", False), ("inconclusive", False)])
def test_unread_pictures_excuse_no_other_fault_in_a_study(tmp_path, monkeypatch, status, passes):
    bound = Bound(phase="training", role="receiver", status=status, scored=100)
    monkeypatch.setattr(writing, "can_read", lambda: False)
    monkeypatch.setattr("nursery_lab.selfcheck.hygiene.audit._bounds", lambda *_: (bound,))
    condition = SimpleNamespace(experiment=album(tmp_path))
    job = SimpleNamespace(check="hygiene", condition=condition, files={}, slot=SimpleNamespace(condition="a", seed=1))
    (row,) = check_rows(job)
    assert (row.ok, "no extra `ocr`" in row.observed) == (passes, passes)
