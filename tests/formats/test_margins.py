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


@pytest.mark.parametrize(("last", "role"), [("Total,1,1", "a state"), ("a,Sum,Sum", "an action")])
def test_a_total_below_a_table_with_visits_is_refused(last, role, tmp_path):
    text = "state,action_1,action_2,q_1,q_2,visits\na,0,0,1,2,3\na,1,1,4,5,6\n"
    (path := tmp_path / "q.csv").write_text(f"{text}{last},5,7,9\n")
    with pytest.raises(gt.InputError, match=f"line 4: .* as {role}, but may sum up"):
        gt.read_stage_games(path)
    path.write_text(f"{text}total,0,0,1,1,1\ntotal,1,1,2,2,2\n")
    assert list(gt.read_stage_games(path).states) == ["a", "total"]
