import argparse

import pytest

from sealcast.cli.options.common import add_columns
from sealcast.errors import BadInput
from sealcast.tables import Column, read_table
from sealcast.tables.headers import parse_renames

COLUMNS = (Column("name", ("who",)), Column("amount"), Column("label", required=False))


@pytest.fixture
def read(tmp_path):
    def run(text, renames):
        (tmp_path / "table").write_text(text)
        table = read_table(tmp_path / "table", COLUMNS, renames=parse_renames(renames))
        return {name: table.texts(name)[0] for name in table.columns}

    return run


@pytest.mark.parametrize(
    ("text", "renames", "row"),
    [
        ("Title\n\nPlayer;Net Gain\na;1", "name=player, Amount=net_gain", {"name": "a", "amount": "1"}),
        ('{"player": "a", "amount": 1}', "name=player", {"name": "a", "amount": "1"}),
        ("name,amount,net\na,1,2", "amount=net", {"name": "a", "amount": "2"}),
        ("name,amount\n1,a", "name=amount,amount=name", {"name": "a", "amount": "1"}),
        ("name,who,amount\na,b,1", "label=name", {"name": "b", "amount": "1", "label": "a"}),
        ("x,amount\na,1", "name=x,label=x", {"name": "a", "amount": "1", "label": "a"}),
        ("name,net,net %\na,1,2", "amount=net %", {"name": "a", "amount": "2"}),
        ('x,"net, in all"\na,1', "amount=net, in all,name=x", {"name": "a", "amount": "1"}),
    ],
)
def test_a_named_header_wins_over_names_and_aliases(read, text, renames, row):
    assert read(text, renames) == row


@pytest.mark.parametrize(
    ("renames", "message"),
    [
        ("label=tag", r"no column 'tag' \(named for label\); its header reads: name, amount, net"),
        ("net=amount", "'net' is not one of our columns, which are name, amount, label"),
    ],
)
def test_a_wrong_name_is_refused(read, renames, message):
    with pytest.raises(BadInput, match=message):
        read("name,amount,net\na,1,2", renames)


def test_the_flag_may_be_repeated_and_refuses_half_a_pair():
    parser = argparse.ArgumentParser(exit_on_error=False)
    add_columns(parser)
    assert parser.parse_args([]).columns is None
    assert parser.parse_args(["--columns", "a=b", "--columns", "c=d"]).columns == {"a": "b", "c": "d"}
    for text, message in (("a", "must be pairs"), ("a=", "must be pairs"), ("a=b,a=c", "two headers for a")):
        with pytest.raises(argparse.ArgumentError, match=message):
            parser.parse_args(["--columns", text])
