from toolkits.documents.html import html_text


def test_text_is_kept_however_deeply_it_is_nested():
    assert html_text("<font>" * 5000 + "deep" + "</font>" * 5000 + " end") == "deep end"


def test_a_hidden_part_ends_with_its_own_tag():
    page = "<div>a <div class='x off'><div>b<br></div>c</div>d</div><style>.off {display: none}</style>"
    assert html_text(page) == "a d"


def test_text_after_the_end_of_the_page_is_kept():
    assert html_text("<p>a &amp; b</p></body></html><p>c") == "a & b\n\nc"
