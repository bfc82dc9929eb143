import polars as pl
import pytest

from wsi.inventory.entry import public_name, public_names


@pytest.mark.parametrize(
    ("name", "public"),
    [
        ("/home/ann/secret/news/a.txt", "news/a.txt"),
        ("/home/ann/a.txt, line 3", "a.txt, line 3"),
        ("/Users/ann/posts.jsonl:12", "posts.jsonl:12"),
        ("/mnt/c/Users/ann/a.txt", "a.txt"),
        ("/root/a.txt", "a.txt"),
        ("/a.txt", "a.txt"),
        ("/srv/models/bert/", "models/bert"),
        ("hf:/srv/data/posts:7", "data/posts:7"),
        ("C:/Users/Ann Lee/a.txt", "a.txt"),
        ("D:\\work\\news\\é.txt", "news\\é.txt"),
        ("//server/share/news/a.txt", "news/a.txt"),
        *((same, same) for same in ["texts/news/a.txt", "AC/DC", "https://example.org/a/b", ""]),
    ],
)
def test_public_names(name, public):
    assert public_name(name) == pl.select(public_names(pl.lit(name))).item() == public
