"""`SortedMap` against a dict, over enough keys that its pages split and empty."""

from random import Random

import pytest

from dotboard.crdt import sorted_map
from dotboard.crdt.sorted_map import SortedMap

KEYS = [f"{number:02}" for number in range(30)]


@pytest.fixture(autouse=True)
def small_pages(monkeypatch):
    monkeypatch.setattr(sorted_map, "PAGE_LEN", 2)


def assert_reads_like(mapping, plain):
    items = sorted(plain.items())
    assert list(mapping.items()) == list(zip(mapping, mapping.values(), strict=True)) == items
    assert (len(mapping), bool(mapping)) == (len(plain), bool(plain))
    assert repr(mapping) == repr(dict(items))
    assert [mapping.at(at) for at in range(len(plain))] == [value for _, value in items]
    for key in KEYS:
        assert (mapping.get(key), key in mapping) == (plain.get(key), key in plain)


@pytest.mark.parametrize("start", [0, 1, 2, 9, 30])
def test_every_version_reads_like_a_dict_of_its_own(start):
    random = Random(start)
    plain = dict.fromkeys(random.sample(KEYS, start), -1)
    versions = [(SortedMap(plain), plain)]

    for step in range(400):
        (mapping, plain), key = versions[-1], random.choice(KEYS)
        if random.random() < (0.9 if step // 100 % 2 else 0.02):
            versions.append((mapping.put(key, step), {**plain, key: step}))
        else:
            versions.append((mapping.drop(key), {k: v for k, v in plain.items() if k != key}))

    for mapping, plain in versions:
        assert_reads_like(mapping, plain)


@pytest.mark.parametrize("key", ["b", None, 1, ["a"]])
def test_anything_absent_is_a_key_error(key):
    mapping = SortedMap({"a": 1})

    with pytest.raises(KeyError):
        mapping[key]
    assert mapping.get(key, "absent") == "absent"
    assert key not in mapping


def test_a_mapping_that_is_made_with_several_pages_finds_each_key():
    plain = {key: int(key) for key in KEYS}

    assert_reads_like(SortedMap(plain), plain)
