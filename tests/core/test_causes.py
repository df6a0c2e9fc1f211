import pytest

from nursery_lab.core.causes import scrub


@pytest.mark.parametrize(
    ("text", "clean"),
    [
        ("No such file: '/home/some one/data/w.bin'", "No such file: 'w.bin'"),
        ("cannot load /srv/lab/my models/w.bin now", "cannot load w.bin now"),
        ("see file:///srv/lab/notes.txt", "see notes.txt"),
        ("open 'C:\\Users\\me\\w.bin'", "open 'w.bin'"),
        ("GET https://me:secret@example.org/v1/chat?key=abc failed", "GET https://example.org/v1/chat failed"),
        ("got 3/4 and a/b/c. Did you mean x?", "got 3/4 and a/b/c. Did you mean x?"),
    ],
)
def test_paths_and_credentials_are_removed_and_the_rest_is_kept(text, clean):
    assert scrub(text) == clean
