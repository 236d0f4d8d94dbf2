from concurrent.futures import ThreadPoolExecutor

from sealcast.llm.calls import CallStore


def test_every_document_of_many_threads_can_be_read_at_once_and_reaches_the_file(tmp_path):
    with CallStore(tmp_path / "calls") as store, ThreadPoolExecutor(64) as pool:
        numbers = list(range(1000))
        assert list(pool.map(lambda n: store.put(str(n), n) or store.get(str(n)), numbers)) == numbers
        with CallStore(tmp_path / "calls") as other:
            assert [other.get(str(n)) for n in numbers] == numbers
