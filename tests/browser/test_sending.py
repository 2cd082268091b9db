from tests.browser.node import program, run


def test_the_client_sends_in_order_and_keeps_its_votes_apart():
    run(program("node"), "--test", "tests/browser/sending.test.js")
