from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from engine.assistants import Assistant, AssistantLibrary
from engine.errors import ChainringError

SHIPPED = ["general", "application-screener", "sales-brief", "web-summariser"]


@pytest.fixture
def library():
    return AssistantLibrary()


def names(library):
    return [assistant.name for assistant in library.all()]


def test_four_are_shipped_and_reading_them_writes_nothing(library):
    assert names(library) == SHIPPED
    assert library.get("") == library.get("General")
    assert not library.folder.exists()


def test_callers_that_race_to_create_one_all_get_the_same(library):
    with ThreadPoolExecutor(6) as threads:
        made = set(threads.map(lambda n: AssistantLibrary().get_or_create("Poet", instructions=f"{n}"), range(6)))
    assert made == {library.get("poet")}
    assert len(list(library.folder.glob("*.toml"))) == 1


def test_an_import_is_a_copy_only_if_it_differs(library, tmp_path):
    path = tmp_path / "brief.toml"
    library.export_file("sales-brief", path)
    assert library.import_file(path).name == "sales-brief"
    path.write_text(path.read_text().replace("one page", "two pages"))
    assert [library.import_file(path).name for _ in range(2)] == ["sales-brief 2"] * 2
    assert "one page" in library.get("sales-brief").instructions
    assert len(names(library)) == 5


def test_a_rename_is_followed_by_callers_and_by_old_chats(library):
    library.save(Assistant("boss", assistants=["sales-brief"]))
    library.save(replace(library.get("sales-brief"), name="brief"), replacing="sales-brief")
    library.save(replace(library.get("brief"), name="memo"), replacing="brief")
    assert library.get("boss").assistants == ("memo",)
    assert library.get("sales-brief").name == "memo"
    assert names(library) == ["general", "application-screener", "boss", "memo", "web-summariser"]


def test_a_deleted_one_stays_gone_and_general_comes_back(library):
    shipped = library.get("general")
    library.save(replace(shipped, instructions="Be brief.", assistants=["sales-brief"]), replacing="general")
    library.delete("sales-brief")
    assert library.get("general").assistants == ()
    with pytest.raises(ChainringError, match="Choose one of"):
        library.get("sales-brief")
    library.delete("general")
    assert library.get("general") == shipped


def test_saving_never_overwrites_another_or_leaves_the_folder(library):
    with pytest.raises(ChainringError, match="already named"):
        library.save(Assistant("Sales Brief"))
    library.save(Assistant("../../poet"))
    assert [path.name for path in library.folder.glob("*.toml")] == ["poet.toml"]
    assert library.duplicate("poet").name == "../../poet 2"


def test_a_damaged_file_is_reported_and_kept_and_the_others_work(library):
    library.folder.mkdir(parents=True)
    (library.folder / "poet.toml").write_text("name = ")
    assert names(library) == SHIPPED
    assert "poet.toml" in library.problems()[0]
    library.save(Assistant("poet"))
    assert (library.folder / "poet.toml").read_text() == "name = "
