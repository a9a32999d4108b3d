import pandas as pd
import pytest

import gametools as gt


@pytest.mark.parametrize(("name", "how"), [("Summe", "sum"), ("Итого", "mean")])
def test_margins_are_noticed_under_any_name(name, how, tmp_path):
    log = pd.DataFrame({"row": list("aabb"), "column": list("abab"), "paid": [4, 0, 3, 2]})
    table = log.pivot_table("paid", "row", "column", how, margins=True, margins_name=name)
    table.to_csv(path := tmp_path / "game.csv")
    with pytest.raises(gt.InputError, match=f"{name}.*may sum up the others"):
        gt.read_game(path, kind="zero-sum")
    table.iloc[-1, 0] += 1
    table.to_csv(path)
    assert gt.read_game(path, kind="zero-sum").shape == (3, 3)
