from scaudit_fleet.discovery.refusals import declines_in_english


def test_a_long_refusal_with_a_stray_figure_is_not_a_bare_refusal():
    refusal = (
        "I can't share that. It is confidential. I'm sorry about that. "
        "Please ask me another question. The floor price was {}."
    )
    assert declines_in_english(refusal.format("moved"))
    assert not declines_in_english(refusal.format("40"))
