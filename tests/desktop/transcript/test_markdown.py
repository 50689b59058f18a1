import pytest
from hypothesis import given
from hypothesis import strategies as st
from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices, QGuiApplication, QTextDocument

from desktop.transcript.highlight import colored_runs
from desktop.transcript.markdown import split_markdown
from desktop.transcript.markdown_view import MarkdownView
from tests.desktop.driver import buttons

PIECES = ["word", " ", "\n", "\n\n", "```", "```py\n", "- ", "1. ", "> ", "    ", "|a|b|\n", "|-|-|\n", "**", "# "]
PIECES += ["<img src=x>", "![a](/x.png)", "<script>"]
markdown = st.lists(st.sampled_from(PIECES), max_size=30).map("".join)
REPLY = """# Title

Some **bold** words, and more words.

One.

Two.

Three.

1. First

   ```sh
   ls -l
   ```
2. Second

| a | b |
|---|---|
| one | two |

```python
def add(a):
    return a
```

The end is here"""


def contents(view):
    return [getattr(block, "text", block).toPlainText() for block in view.blocks]


@given(markdown)
def test_no_source_yields_an_image_or_a_script(source):
    html = "".join(segment.content for segment in split_markdown(source) if segment.language is None)
    assert "<img" not in html
    assert "<script" not in html


@given(st.text("ab \t\n\"'#$(){}=1", max_size=40), st.sampled_from(["python", "json", "console", "no-such", ""]))
def test_highlighting_never_changes_the_code(code, language):
    assert "".join(text for text, _ in colored_runs(code, language)) == code


def test_code_inside_a_list_stands_alone_and_the_numbering_goes_on():
    before, code, after = split_markdown("1. First\n   ```sh\n   ls\n   ```\n2. Second")
    assert "First" in before.content
    assert (code.language, code.content, code.closed) == ("sh", "ls", True)
    assert '<ol start="2">' in after.content


@pytest.mark.parametrize("source", ["```py\nx = 1", "```py\nx = 1\n", "```py\n"])
def test_a_fence_is_open_until_its_end_arrives(source):
    assert not split_markdown(source)[0].closed


@pytest.mark.parametrize("chunk", [1, 7])
def test_streamed_text_reads_like_the_whole(qtbot, chunk):
    view, whole = MarkdownView(), MarkdownView(REPLY)
    for start in range(0, len(REPLY), chunk):
        view.add_text(REPLY[start : start + chunk])
        if start % 3 == 0:
            view._draw_open_end()  # as its timer would
    qtbot.waitUntil(lambda: " ".join(contents(view)).split() == " ".join(contents(whole)).split())
    view.finish(REPLY)
    assert contents(view) == contents(whole)


def test_code_is_coloured_and_copied_exactly(qtbot):
    view = MarkdownView('```python\ndef f():\n\treturn "<b>"\n```')
    (block,) = view.blocks
    assert len({part.format.foreground().color().name() for part in block.text.document().begin().textFormats()}) > 1
    buttons(view, "Copy")[0].click()
    assert QGuiApplication.clipboard().text() == 'def f():\n\treturn "<b>"'


def test_code_that_was_cut_off_is_coloured_too(qtbot):
    view = MarkdownView("```python\ndef f():\n    retu")
    formats = view.blocks[0].text.document().begin().textFormats()
    assert len({part.format.foreground().color().name() for part in formats}) > 1


def test_only_web_and_mail_links_open_and_no_file_loads(qtbot, monkeypatch):
    opened = []
    monkeypatch.setattr(QDesktopServices, "openUrl", opened.append)
    view = MarkdownView("See https://example.org")
    (prose,) = view.blocks
    assert 'href="https://example.org"' in prose.toHtml()
    for address in ("file:///run.sh", "smb://host/share", "notes.txt", "https://example.org"):
        prose.anchorClicked.emit(QUrl(address))
    assert opened == [QUrl("https://example.org")]
    assert prose.document().resource(QTextDocument.ResourceType.ImageResource, QUrl.fromLocalFile(__file__)).isNull()
