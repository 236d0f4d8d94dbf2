from scripts.benchmarks import verify_requests


def test_requests_hardly_grow_with_the_rounds():
    figures = verify_requests.measure(8)
    assert figures["requests"] <= 40 < 8 * 8 < figures["baseline_requests"]
