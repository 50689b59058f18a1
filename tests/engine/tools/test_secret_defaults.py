import json
import os

from engine import ChatTool


def test_a_default_that_is_a_secret_reaches_the_function_and_not_the_model(monkeypatch):
    monkeypatch.setenv("SHOP_TOKEN", "swordfish-pie")

    def orders(
        key: str = "created_at",
        api_key: str = "abc",
        header: str = f"Bearer {os.environ['SHOP_TOKEN']}",
        database: str = "postgres://shop:hunter2@db/shop",
    ):
        return key, api_key, header, database

    tool = ChatTool(orders)
    assert list(tool.parameters["properties"]) == ["key"]
    assert "swordfish" not in json.dumps(tool.parameters)
    assert tool.call({"key": "id"}) == ("id", "abc", "Bearer swordfish-pie", "postgres://shop:hunter2@db/shop")
