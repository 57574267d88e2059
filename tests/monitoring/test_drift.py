from whyso.monitoring.drift import shifts


def test_a_shift_is_read_only_from_versions_with_enough_decisions():
    versions = [
        {"decisions": 3, "drift": {"age": 4.0, "home": 2.0}},
        {"decisions": 500, "drift": {"age": 0.01, "income": 0.3}},
    ]
    assert list(shifts(versions).items()) == [("income", "large"), ("age", ""), ("home", "")]
