"""Whether the map of simulated mice can be read."""

from harness import settings, simulate
from map_quality import judge_map


def test_each_kind_of_mouse_call_is_a_steady_bundle_unless_the_features_are_plain(tmp_path):
    files = [simulate(tmp_path / "a.wav", 60, seed=21, vocal_share=0.4)]
    figures = judge_map(tmp_path / "default", files)
    assert figures["neighbours"] >= 0.95 and figures["leaps"] <= 0.05
    assert figures["in_step"] >= 0.7 and figures["move"] <= 0.004

    plain = judge_map(tmp_path / "plain", files, *settings(map__features="plain"))
    assert plain["neighbours"] < 0.5 and plain["in_step"] >= 0.6
